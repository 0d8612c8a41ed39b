// Package sso is single sign-on: its settings, the conversation with an OpenID
// Connect provider, and the codes of the device flow. It learns who someone is,
// and where their groups place them. Package admin acts on that.
package sso

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
)

const (
	// DefaultTokenMinutes is how long an access token lasts, unless the settings say otherwise.
	DefaultTokenMinutes = 60
	// Claude Code renews a token five minutes before its end, so a shorter one would be renewed on every request.
	minTokenMinutes = 10
	maxTokenMinutes = 24 * 60
	maxRules        = 1000
	maxTextBytes    = 2000
)

// Settings is how people sign in through an identity provider.
type Settings struct {
	Enabled      bool     `json:"enabled" required:"false" doc:"Whether people can sign in. It can be tested while it is off."`
	Issuer       string   `json:"issuer" required:"false" doc:"The provider's issuer URL."`
	ClientID     string   `json:"client_id" required:"false"`
	Scopes       []string `json:"scopes" required:"false" doc:"Empty asks for openid, email and profile, and for groups and offline_access if the provider lists them."`
	EmailClaim   string   `json:"email_claim" required:"false" doc:"The claim with a person's e-mail address. The default is email."`
	GroupsClaim  string   `json:"groups_claim" required:"false" doc:"The claim with a person's groups. The default is groups. A dot goes into an object."`
	TrustEmail   bool     `json:"trust_email" required:"false" doc:"Accepts an address that comes with no email_verified claim, as Entra's do."`
	Domains      []string `json:"domains" required:"false" doc:"The only domains whose addresses may sign in. Empty allows all."`
	TokenMinutes int      `json:"token_minutes" required:"false" doc:"How long an access token lasts, and how often the provider is asked about a person. From 10 to 1440; the default is 60."`
	Rules        []Rule   `json:"rules" required:"false" doc:"Who may sign in, and as what. Someone who matches no rule is refused."`
}

// TokenLifetime is how long an access token lasts.
func (s Settings) TokenLifetime() time.Duration { return time.Duration(s.TokenMinutes) * time.Minute }

// clean returns the settings tidied and with their defaults, or says what is wrong with them.
func (s Settings) clean() (_ Settings, err error) {
	s.ClientID = strings.TrimSpace(s.ClientID)
	s.EmailClaim = cmp.Or(strings.TrimSpace(s.EmailClaim), "email")
	s.GroupsClaim = cmp.Or(strings.TrimSpace(s.GroupsClaim), "groups")
	s.TokenMinutes = cmp.Or(s.TokenMinutes, DefaultTokenMinutes)
	s.Scopes = splitList(s.Scopes)
	s.Issuer, err = cleanIssuer(s.Issuer)
	if err != nil {
		return s, err
	}
	s.Domains, err = cleanDomains(s.Domains)
	if err != nil {
		return s, err
	}
	s.Rules, err = cleanRules(s.Rules, len(s.Domains) > 0)
	switch {
	case err != nil:
		return s, err
	case len(s.Issuer+s.ClientID+s.EmailClaim+s.GroupsClaim+strings.Join(s.Scopes, "")) > maxTextBytes:
		return s, problem.Invalid("", "the issuer, client ID, claims and scopes are over %d bytes in all", maxTextBytes)
	case s.Issuer == "" && (s.Enabled || s.ClientID != ""):
		return s, problem.Invalid("issuer", "is required")
	case s.Issuer != "" && s.ClientID == "":
		return s, problem.Invalid("client_id", "is required")
	case s.TokenMinutes < minTokenMinutes || s.TokenMinutes > maxTokenMinutes:
		return s, problem.Invalid("token_minutes", "must be from %d to %d", minTokenMinutes, maxTokenMinutes)
	case s.Enabled && len(s.Rules) == 0:
		return s, problem.Invalid("rules", "nobody could sign in without a rule; add one, or leave single sign-on off")
	}
	return s, nil
}

// splitList takes each item apart at commas and spaces, since people paste whole lists into one field.
func splitList(items []string) []string {
	return append([]string{}, strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(strings.Join(items, " ")))...)
}

// cleanIssuer also takes the address of the discovery document, which providers show beside the issuer.
func cleanIssuer(typed string) (string, error) {
	issuer := strings.TrimSuffix(strings.TrimSpace(typed), "/.well-known/openid-configuration")
	if issuer == "" {
		return "", nil
	}
	if !strings.Contains(issuer, "://") {
		issuer = "https://" + issuer
	}
	u, err := url.Parse(issuer)
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", problem.Invalid("issuer", "must be an address such as https://example.okta.com")
	}
	isLoopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme != "https" && (u.Scheme != "http" || !isLoopback) {
		return "", problem.Invalid("issuer", "must begin with https://")
	}
	return issuer, nil
}

func cleanDomains(typed []string) ([]string, error) {
	domains := splitList(typed)
	for i, domain := range domains {
		domains[i] = strings.TrimPrefix(names.Fold(domain), "@")
		if !strings.Contains(domains[i], ".") || strings.ContainsAny(domains[i], "@/*:") {
			return nil, problem.Invalid("domains", "%.60q is not a domain such as example.com", domain)
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains), nil
}

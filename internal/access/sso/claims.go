package sso

import (
	"context"
	"maps"
	"strings"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
)

// Identity is a person as the identity provider vouches for them.
type Identity struct {
	Issuer, Subject string
	Email, Name     string
	Groups          []string
	// RefreshToken is sealed. It is nil if the provider gave none.
	RefreshToken []byte
}

// claims is what a token says, by name.
type claims map[string]any

// get reads a claim. If none has the whole name, each dot in it goes into an object, as in realm_access.roles.
func (c claims) get(name string) any {
	if value, found := c[name]; found {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, isObject := c[outer].(map[string]any); isObject {
		return claims(inner).get(rest)
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c.get(name).(string)
	return names.Tidy(text)
}

// list reads a list of names. Some providers write a list of one as a string.
func (c claims) list(name string) (items []string) {
	values, isList := c.get(name).([]any)
	if !isList {
		values = []any{c.get(name)}
	}
	for _, value := range values {
		if item, _ := value.(string); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// identify reads who a verified ID token is about.
func (c *connection) identify(ctx context.Context, idToken *oidc.IDToken, token *oauth2.Token) (Identity, error) {
	all, err := c.gatherClaims(ctx, idToken, token)
	if err != nil {
		return Identity{}, err
	}
	s := c.settings
	identity := Identity{Issuer: s.Issuer, Subject: idToken.Subject, Email: names.Fold(all.text(s.EmailClaim)), Name: all.text("name"), Groups: all.list(s.GroupsClaim)}
	party := all.text("azp")
	switch {
	case identity.Subject == "":
		return Identity{}, problem.Forbidden("the ID token names nobody")
	case party != "" && party != s.ClientID:
		return Identity{}, problem.Forbidden("the ID token was issued to another audience, %.100q", party)
	case !strings.Contains(identity.Email, "@"):
		return Identity{}, problem.Forbidden("the identity provider sent no e-mail address in the claim %q", s.EmailClaim)
	case foldsToAnother(all.get(s.EmailClaim)):
		return Identity{}, problem.Forbidden("the address %+.100q has a character that could pass it off as another address", all.get(s.EmailClaim))
	case all.get("_claim_names."+s.GroupsClaim) != nil:
		return Identity{}, problem.Forbidden("%s is in too many groups for the provider to list; have it send only the groups that are assigned to this application", identity.Email)
	case s.Issuer == googleIssuer && len(s.Domains) > 0 && all.text("hd") == "":
		return Identity{}, problem.Forbidden("%s is a private Google account, not one of a Workspace", identity.Email)
	}
	if err := checkVerified(identity.Email, all["email_verified"], s.TrustEmail); err != nil {
		return Identity{}, err
	}
	return identity, nil
}

// foldsToAnother reports whether an address has a character that folding makes into an ASCII
// one, or drops. The holder of "kİm@example.com" would otherwise sign in as kim@example.com.
func foldsToAnother(claim any) bool {
	address, _ := claim.(string)
	isBeyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
	return strings.ContainsFunc(address, func(r rune) bool {
		return isBeyondASCII(r) && !strings.ContainsFunc(names.Fold(string(r)), isBeyondASCII)
	})
}

// gatherClaims adds the userinfo endpoint's claims if the ID token lacks one that we need, as Okta's do.
func (c *connection) gatherClaims(ctx context.Context, idToken *oidc.IDToken, token *oauth2.Token) (claims, error) {
	var signed claims
	if err := idToken.Claims(&signed); err != nil {
		return nil, err
	}
	isVouchedFor := c.settings.TrustEmail || signed["email_verified"] != nil
	isComplete := isVouchedFor && signed.get(c.settings.EmailClaim) != nil && signed.get(c.settings.GroupsClaim) != nil
	if isComplete || c.provider.UserInfoEndpoint() == "" {
		return signed, nil
	}
	info, err := c.provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, &UnavailableError{err}
	}
	if info.Subject != idToken.Subject {
		return nil, problem.Forbidden("the identity provider's userinfo is about someone else than its ID token")
	}
	var all claims
	if err := info.Claims(&all); err != nil {
		return nil, &UnavailableError{err}
	}
	maps.Copy(all, signed)
	return all, nil
}

// checkVerified refuses an address that its holder may only have typed in. Some providers write the claim as a string.
func checkVerified(email string, verified any, trustMissing bool) error {
	switch {
	case verified == true || verified == "true":
		return nil
	case verified != nil:
		return problem.Forbidden("the identity provider has not verified the address %s; verify it there, and sign in again", email)
	case !trustMissing:
		return problem.Forbidden("the identity provider does not say that it has verified the address %s; if it never does, an administrator can choose to trust its addresses", email)
	}
	return nil
}

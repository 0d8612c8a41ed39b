package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"launchpad/internal/base/problem"
)

// googleIssuer differs from the others: it takes no offline_access scope, and signs in private accounts too.
const googleIssuer = "https://accounts.google.com"

// UnavailableError means that the identity provider could not be asked. It says nothing of the person.
type UnavailableError struct{ Cause error }

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("the identity provider is not answering as it should (%.300v)", e.Cause)
}

func (e *UnavailableError) Unwrap() error { return e.Cause }

// ErrAccountEnded means that the provider no longer vouches for a person: their account was disabled, or their session there is over.
var ErrAccountEnded = errors.New("the identity provider has ended the sign-in")

// Attempt is a sign-in that a browser has begun. That browser keeps it, so nobody else can finish it.
type Attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Callback string `json:"callback"`
}

// connection is the provider as its discovery document describes it now.
type connection struct {
	settings Settings
	provider *oidc.Provider
	config   oauth2.Config
}

// connect reads the discovery document. It is not kept, so that a provider which is down is noticed before a browser is sent there.
func (p *Provider) connect() (*connection, error) {
	stored := p.stored.Get().Value
	if stored.Issuer == "" {
		return nil, problem.Conflict("", "no identity provider has been set up")
	}
	secret, err := p.vault.Unseal(stored.Secret, secretScope(stored.Issuer))
	if err != nil {
		return nil, problem.Conflict("", "the client secret cannot be decrypted; an administrator must type it again")
	}
	discovered, err, _ := p.discovering.Do(stored.Issuer, func() (any, error) {
		return oidc.NewProvider(oidc.ClientContext(context.Background(), p.client), stored.Issuer)
	})
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, problem.Conflict("issuer", "the provider calls its issuer %.200q, but the settings say %q", mismatch.Discovered, stored.Issuer)
	}
	if err != nil {
		return nil, &UnavailableError{err}
	}
	c := &connection{settings: stored.Settings, provider: discovered.(*oidc.Provider)}
	var offered struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := c.provider.Claims(&offered); err != nil {
		return nil, &UnavailableError{err}
	}
	c.config = oauth2.Config{ClientID: stored.ClientID, ClientSecret: secret, Endpoint: c.provider.Endpoint(), Scopes: scopesToAsk(stored.Scopes, offered.Scopes)}
	// The style is named, because the library's second guess would hide why the first was refused.
	c.config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if secret == "" || slices.Contains(offered.AuthMethods, "client_secret_post") && !slices.Contains(offered.AuthMethods, "client_secret_basic") {
		c.config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return c, nil
}

func scopesToAsk(chosen, offered []string) []string {
	scopes := slices.Clone(chosen)
	if len(scopes) == 0 {
		scopes = []string{"email", "profile"}
		for _, optional := range []string{"groups", oidc.ScopeOfflineAccess} {
			if slices.Contains(offered, optional) {
				scopes = append(scopes, optional)
			}
		}
	}
	if slices.Contains(scopes, oidc.ScopeOpenID) {
		return scopes
	}
	return append([]string{oidc.ScopeOpenID}, scopes...)
}

// Begin returns a new attempt, and the provider's page for it. The provider sends the browser back to callback.
func (p *Provider) Begin(callback string) (attempt Attempt, page string, err error) {
	c, err := p.connect()
	if err != nil {
		return Attempt{}, "", err
	}
	attempt = Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Callback: callback}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)}
	if c.settings.Issuer == googleIssuer {
		options = append(options, oauth2.AccessTypeOffline, oauth2.ApprovalForce)
	}
	c.config.RedirectURL = callback
	return attempt, c.config.AuthCodeURL(attempt.State, options...), nil
}

// Finish checks the answer with which the provider sent a browser back, and returns who signed in.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (Identity, error) {
	if attempt.State == "" || answer.Get("state") != attempt.State {
		return Identity{}, problem.Forbidden("this sign-in was not begun in this browser, was finished already, or took over 10 minutes (its state is wrong); start again")
	}
	if answer.Has("error") {
		return Identity{}, problem.Forbidden("the identity provider refused the sign-in: %s", describeRefusal(answer.Get("error"), answer.Get("error_description")))
	}
	c, err := p.connect()
	if err != nil {
		return Identity{}, err
	}
	if answer.Has("iss") && answer.Get("iss") != c.settings.Issuer {
		return Identity{}, problem.Forbidden("the answer is from the issuer %.200q, not %q", answer.Get("iss"), c.settings.Issuer)
	}
	ctx = oidc.ClientContext(ctx, p.client)
	c.config.RedirectURL = attempt.Callback
	token, err := c.config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if isInvalidGrant(err) {
		return Identity{}, problem.Forbidden("the identity provider's code has expired or was used already; start again")
	}
	if err != nil {
		return Identity{}, explainTokenError(err)
	}
	idToken, err := c.verify(ctx, token)
	if err != nil {
		return Identity{}, err
	}
	if attempt.Nonce == "" || idToken.Nonce != attempt.Nonce {
		return Identity{}, problem.Forbidden("the ID token is for another sign-in (its nonce is wrong); start again")
	}
	identity, err := c.identify(ctx, idToken, token)
	if err != nil {
		return Identity{}, err
	}
	identity.RefreshToken, err = p.vault.Seal(token.RefreshToken, refreshScope(identity.Issuer, identity.Subject))
	return identity, err
}

// Confirm asks the provider about someone who signed in earlier, with their refresh token. It returns them as they are now.
//
// The provider may have replaced the refresh token even if the rest fails, so the caller must always keep the one that is returned.
func (p *Provider) Confirm(ctx context.Context, known Identity) (Identity, error) {
	c, err := p.connect()
	if err != nil {
		return known, err
	}
	scope := refreshScope(known.Issuer, known.Subject)
	refreshToken, err := p.vault.Unseal(known.RefreshToken, scope)
	if err != nil || known.Issuer != c.settings.Issuer {
		return known, ErrAccountEnded
	}
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := c.config.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if isInvalidGrant(err) {
		return known, ErrAccountEnded
	}
	if err != nil {
		return known, explainTokenError(err)
	}
	sealed, err := p.vault.Seal(token.RefreshToken, scope)
	if err != nil {
		return known, err
	}
	known.RefreshToken = sealed
	if token.Extra("id_token") == nil {
		return known, nil // A provider need not repeat its claims.
	}
	idToken, err := c.verify(ctx, token)
	if err != nil {
		return known, err
	}
	if idToken.Subject != known.Subject {
		return known, ErrAccountEnded
	}
	current, err := c.identify(ctx, idToken, token)
	if err != nil {
		return known, err
	}
	current.RefreshToken = sealed
	return current, nil
}

func refreshScope(issuer, subject string) string { return secretScope(issuer) + " " + subject }

// verify checks the ID token's signature, issuer, audience and times.
func (c *connection) verify(ctx context.Context, token *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, problem.Forbidden("the identity provider sent no ID token; it must be set up for OpenID Connect")
	}
	idToken, err := c.provider.Verifier(&oidc.Config{ClientID: c.settings.ClientID}).Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, problem.Forbidden("the ID token has expired; check this box's clock")
	}
	if err != nil {
		return nil, problem.Forbidden("the ID token was refused: %.300s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	return idToken, nil
}

func isInvalidGrant(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && refusal.ErrorCode == "invalid_grant"
}

// explainTokenError tells a provider that refuses us from one that is down.
func explainTokenError(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return &UnavailableError{err}
	case refusal.ErrorCode == "" || refusal.Response.StatusCode >= http.StatusTooManyRequests:
		return &UnavailableError{errors.New("its token endpoint answered " + refusal.Response.Status)}
	}
	return problem.Conflict("", "the identity provider refused Launchpad's request: %s; an administrator should check the client ID and secret",
		describeRefusal(refusal.ErrorCode, refusal.ErrorDescription))
}

func describeRefusal(code, description string) string {
	return fmt.Sprintf("%.300s", cmp.Or(description, code))
}

// Package ssotest is an OpenID Connect provider for tests, which can be made to misbehave.
package ssotest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

// The credentials of the one client that the provider knows.
const (
	ClientID     = "launchpad"
	ClientSecret = "client-secret"
)

// Claims is what an ID token says. A nil value leaves that claim out.
type Claims = map[string]any

// Provider is a running provider. It is safe for concurrent use.
type Provider struct {
	URL string
	key *ecdsa.PrivateKey

	mu sync.Mutex
	// accounts is keyed by subject.
	accounts map[string]Claims
	// grants is keyed by an unused code or refresh token.
	grants map[string]grant
	down   bool
}

type grant struct{ subject, nonce, challenge string }

// New starts a provider.
func New(t testing.TB) *Provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	p := &Provider{key: key, accounts: map[string]Claims{}, grants: map[string]grant{}}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// SetAccount adds or replaces an account, whose claims overrule the usual ones. nil disables it.
func (p *Provider) SetAccount(subject string, claims Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accounts[subject] = claims
}

// SetDown makes every route fail, or work again.
func (p *Provider) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
}

// Authorize stands for a person who signs in on the provider's page. It returns the address that their browser is sent back to.
func (p *Provider) Authorize(page, subject string) *url.URL {
	p.mu.Lock()
	defer p.mu.Unlock()
	address, _ := url.Parse(page) // A bad one has no state, and so fails the sign-in.
	asked := address.Query()
	code := rand.Text()
	p.grants[code] = grant{subject, asked.Get("nonce"), asked.Get("code_challenge")}
	back, _ := url.Parse(asked.Get("redirect_uri"))
	back.RawQuery = url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
	return back
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down {
		http.Error(w, "down for maintenance", http.StatusBadGateway)
		return
	}
	status, answer := p.answer(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // The caller may have gone.
}

func (p *Provider) answer(r *http.Request) (status int, body any) {
	switch r.URL.Path {
	case "/keys":
		return http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: p.key.Public()}}}
	case "/token":
		return p.issue(r)
	}
	return http.StatusOK, Claims{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{"ES256"},
	}
}

func (p *Provider) issue(r *http.Request) (status int, body any) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		return http.StatusUnauthorized, Claims{"error": "invalid_client"}
	}
	shown := r.FormValue("code") + r.FormValue("refresh_token")
	granted := p.grants[shown]
	delete(p.grants, shown)
	account := p.accounts[granted.subject]
	isStolen := granted.challenge != "" && granted.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	if account == nil || isStolen {
		return http.StatusBadRequest, Claims{"error": "invalid_grant"}
	}
	claims := Claims{"iss": p.URL, "aud": ClientID, "sub": granted.subject, "nonce": granted.nonce, "exp": time.Now().Add(time.Hour).Unix(), "email_verified": true}
	maps.Copy(claims, account)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	idToken, err := p.sign(claims)
	if err != nil {
		return http.StatusInternalServerError, err.Error()
	}
	refreshToken := rand.Text()
	p.grants[refreshToken] = grant{subject: granted.subject}
	return http.StatusOK, Claims{"access_token": rand.Text(), "token_type": "Bearer", "id_token": idToken, "refresh_token": refreshToken}
}

func (p *Provider) sign(claims Claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	if err != nil {
		return "", err
	}
	payload, _ := json.Marshal(claims) // Tests give plain values.
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

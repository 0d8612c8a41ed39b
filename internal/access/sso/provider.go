package sso

import (
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/variables"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// callTimeout bounds each call to the identity provider.
const callTimeout = 10 * time.Second

// Vault encrypts secrets, so that each opens only with the scope that it was sealed for.
type Vault interface {
	Seal(secret, scope string) ([]byte, error)
	Unseal(sealed []byte, scope string) (string, error)
}

type storedSettings struct {
	Settings
	// Secret is the client secret, sealed for the issuer. It is nil for a public client.
	Secret []byte `json:"secret,omitempty"`
}

// Provider is the identity provider that an administrator has set up. It is safe for concurrent use.
type Provider struct {
	stored *setting.Setting[storedSettings]
	vault  Vault
	client *http.Client
	// discovering lets a crowd of sign-ins share one request for the discovery document.
	discovering singleflight.Group
}

// Open loads the settings. It does not call the provider.
func Open(db *store.DB, vault Vault) (*Provider, error) {
	defaults, _ := Settings{}.clean() // The zero settings are valid.
	stored, err := setting.Open(db, setting.Definition[storedSettings]{Table: "sso", Default: storedSettings{Settings: defaults}}, "settings")
	if err != nil {
		return nil, err
	}
	return &Provider{stored: stored, vault: vault, client: &http.Client{Timeout: callTimeout}}, nil
}

// Settings returns the settings in force.
func (p *Provider) Settings() setting.Current[Settings] {
	return setting.Convert(p.stored.Get(), func(stored storedSettings) Settings { return stored.Settings })
}

// HasSecret reports whether a client secret is stored.
func (p *Provider) HasSecret() bool { return p.stored.Get().Value.Secret != nil }

// Set has change replace the settings, and returns them tidied. A nil secret keeps the stored one, and a blank one removes it.
func (p *Provider) Set(change *setting.Change, seen setting.Revision, typed Settings, secret *string) (Settings, error) {
	settings, err := typed.clean()
	if err != nil {
		return Settings{}, err
	}
	before := p.stored.Get().Value
	next := storedSettings{Settings: settings, Secret: before.Secret}
	switch {
	case settings.Issuer == "":
		next.Secret = nil
	case secret != nil:
		next.Secret, err = p.sealSecret(strings.TrimSpace(*secret), settings.Issuer)
	case before.Secret != nil && secretScope(settings.Issuer) != secretScope(before.Issuer):
		err = problem.Invalid("client_secret", "must be typed again, since the stored one is for another issuer")
	}
	if err != nil {
		return Settings{}, err
	}
	return settings, p.stored.Set(change, seen, next)
}

func (p *Provider) sealSecret(secret, issuer string) ([]byte, error) {
	if err := variables.Refuse("client_secret", secret); err != nil {
		return nil, err
	}
	if len(secret) > maxTextBytes {
		return nil, problem.Invalid("client_secret", "is longer than %d bytes", maxTextBytes)
	}
	return p.vault.Seal(secret, secretScope(issuer))
}

// secretScope keeps a secret from being sent to any issuer but the one that it is for.
func secretScope(issuer string) string { return "sso " + strings.TrimRight(issuer, "/") }

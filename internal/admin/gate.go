package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"launchpad/internal/access"
)

// AdminTokenVariable is the setting that holds the operator's token, and its name in the audit log.
const AdminTokenVariable = "LAUNCHPAD_ADMIN_TOKEN"

// tokenSuffix follows an API token's name in the audit log.
const tokenSuffix = " (API token)"

// Gate turns a credential into a Principal. Its methods are all that can be
// done without one. Each returns access.ErrDenied for a credential that is not valid.
type Gate struct {
	directory  *access.Directory
	adminToken string
}

// NewGate returns a gate to a directory's accounts. adminToken, if set, is an admin's bearer token.
func NewGate(directory *access.Directory, adminToken string) *Gate {
	return &Gate{directory: directory, adminToken: strings.TrimSpace(adminToken)}
}

// TokenHolder returns the principal of an API token.
func (g *Gate) TokenHolder(secret string) (Principal, error) {
	if secret == "" {
		return Principal{}, access.ErrDenied
	}
	given := sha256.Sum256([]byte(secret))
	wanted := sha256.Sum256([]byte(g.adminToken))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return Principal{name: AdminTokenVariable, role: access.RoleAdmin}, nil
	}
	token, err := g.directory.TokenFor(secret)
	if err != nil {
		return Principal{}, err
	}
	return Principal{name: token.Name + tokenSuffix, role: token.Role, teams: token.Teams, tokenMaker: token.Maker()}, nil
}

// SessionHolder returns the principal of a session in the console.
func (g *Gate) SessionHolder(session string, now time.Time) (Principal, error) {
	account, err := g.directory.Session(session, now)
	if err != nil {
		return Principal{}, err
	}
	return Principal{name: account.Name, role: account.Role, teams: account.Teams}, nil
}

// KeyHolder returns the principal of a client key. Its error says why the key was refused.
func (g *Gate) KeyHolder(secret string, now time.Time) (Principal, error) {
	caller, err := g.directory.Identify(secret, now)
	if err != nil {
		return Principal{}, err
	}
	return Principal{name: caller.Client, role: roleKeyHolder, caller: caller}, nil
}

// AnyoneHasPassword reports whether some account can sign in.
func (g *Gate) AnyoneHasPassword() (bool, error) {
	accounts, err := g.directory.Admins()
	return slices.ContainsFunc(accounts, func(account access.Admin) bool { return account.HasPassword }), err
}

// SignIn checks a password and returns the token of a new session. The caller limits its rate.
func (g *Gate) SignIn(name, password string, now time.Time) (session string, err error) {
	return g.directory.SignIn(name, password, now)
}

// SignOut ends a session.
func (g *Gate) SignOut(session string) error { return g.directory.SignOut(session) }

// LinkHolder returns the account whose password a link would set.
func (g *Gate) LinkHolder(link string, now time.Time) (access.Admin, error) {
	return g.directory.LinkHolder(link, now)
}

// SetPassword uses up a password link, and returns the token of a new session.
func (g *Gate) SetPassword(link, password string, now time.Time) (session string, err error) {
	return g.directory.SetPassword(link, password, now)
}

// ChangePassword replaces the password of a session's own account, and returns the token of a new session. The caller limits its rate.
func (g *Gate) ChangePassword(session, current, password string, now time.Time) (newSession string, err error) {
	return g.directory.ChangePassword(session, current, password, now)
}

// LinkedKey returns the key that a link would hand over, and leaves the link unused.
func (g *Gate) LinkedKey(link string, now time.Time) (access.Key, error) {
	return g.directory.LinkedKey(link, now)
}

// CollectKey uses up a key link. It returns the key's holder even if the client
// is suspended, since the secret and its set-up can be shown only this once.
func (g *Gate) CollectKey(link string, now time.Time) (CollectedKey, error) {
	key, secret, err := g.directory.CollectKey(link, now)
	if err != nil {
		return CollectedKey{}, err
	}
	client, _ := g.directory.Client(key.Client) // If the client was just deleted, so was the key.
	return CollectedKey{Key: key, Secret: secret, Models: g.directory.Allowed(client.ClientSettings).Models, Holder: Principal{name: key.Client, role: roleKeyHolder}}, nil
}

// CollectedKey is a key that a link has handed over.
type CollectedKey struct {
	Key    access.Key
	Secret string
	// Models lists the only models that the key may use. None means all.
	Models []string
	Holder Principal
}

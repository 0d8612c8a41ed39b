package access

import (
	"cmp"
	"slices"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

const tokenPrefix = "lpadmin_"

// tokenTable is keyed by the digest of a token's secret.
const tokenTable store.Table[Token] = "api_tokens"

// Token is a bearer credential for the admin API, without its secret.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    Role      `json:"role" enum:"admin,viewer,lead"`
	Teams   []string  `json:"teams,omitempty" doc:"The teams of a lead."`
	Hint    string    `json:"hint" doc:"The secret's last characters."`
	Creator string    `json:"creator"`
	Owner   string    `json:"owner,omitempty" doc:"If another token made this one, who made the first of them."`
	Created time.Time `json:"created"`
}

// Maker names whom the token goes back to, and with whose offboarding it ends.
func (t Token) Maker() string { return cmp.Or(t.Owner, t.Creator) }

// Tokens lists the API tokens, newest first.
func (d *Directory) Tokens() ([]Token, error) {
	records, err := tokenTable.Load(d.db)
	tokens := byName(records, func(t Token) Token { return t })
	slices.SortStableFunc(tokens, func(a, b Token) int { return b.Created.Compare(a.Created) })
	return tokens, err
}

// CreateToken adds an API token. The secret cannot be had again. Only a lead has teams.
func (d *Directory) CreateToken(by, name string, role Role, teams ...string) (token Token, secret string, err error) {
	return d.CreateTokenFor(by, "", name, role, teams...)
}

// CreateTokenFor is CreateToken for a creator that may be a token itself. owner is that token's Maker, or "".
func (d *Directory) CreateTokenFor(by, owner, name string, role Role, teams ...string) (token Token, secret string, err error) {
	if err := cleanName(&name); err != nil {
		return Token{}, "", err
	}
	secret = newSecret(tokenPrefix)
	token = Token{ID: newID("tok_"), Name: name, Role: role, Hint: hint(tokenPrefix, secret), Creator: by, Owner: owner, Created: stamp()}
	err = d.commit(audit.Event{Actor: by, Action: "token.create", Target: name, Detail: role.Describe(teams)}, func(tx *store.Tx) (err error) {
		token.Teams, err = checkRole(tx, role, teams)
		if err != nil {
			return err
		}
		return tokenTable.Put(tx, digestOf(secret).String(), token)
	})
	if err != nil {
		return Token{}, "", err
	}
	return token, secret, nil
}

// RevokeToken removes the API token with the given ID.
func (d *Directory) RevokeToken(by, id string) error {
	return store.Update(d.db, func(tx *store.Tx) error {
		token, err := deleteToken(tx, id)
		if err != nil {
			return err
		}
		return audit.Append(tx, audit.Event{Actor: by, Action: "token.revoke", Target: token.Name})
	})
}

func deleteToken(tx *store.Tx, id string) (Token, error) {
	tokens, err := tokenTable.All(tx)
	if err != nil {
		return Token{}, err
	}
	for key, token := range tokens {
		if token.ID == id {
			return token, tokenTable.Delete(tx, key)
		}
	}
	return Token{}, problem.NotFound("there is no API token with the ID %q", id)
}

// TokenFor returns the API token that has the given secret.
func (d *Directory) TokenFor(secret string) (token Token, err error) {
	err = store.View(d.db, func(tx *store.Tx) error {
		var found bool
		token, found, err = tokenTable.Get(tx, digestOf(secret).String())
		if err == nil && !found {
			return ErrDenied
		}
		return err
	})
	return token, err
}

package access

import (
	"crypto/rand"
	"crypto/subtle"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

// FirstAdmin names the account that SetupLink makes.
const FirstAdmin = "admin"

// The bounds of a password's length, in characters.
const (
	MinPassword = 10
	MaxPassword = 1000
)

// LinkLifetime is how long a password link works.
const LinkLifetime = 24 * time.Hour

// passwordHash is an Argon2id hash with the cost at which it was made.
type passwordHash struct {
	Salt      []byte `json:"salt"`
	Passes    uint32 `json:"passes"`
	MemoryKiB uint32 `json:"memory_kib"`
	Sum       []byte `json:"sum"`
}

// hashing admits one hash at a time, so a flood of sign-ins takes one core
// and one hash's memory.
var hashing = make(chan struct{}, 1)

// unmatchable costs as much to check as a real hash, and matches nothing.
func unmatchable() passwordHash {
	return passwordHash{Salt: []byte(rand.Text()), Passes: 2, MemoryKiB: 19 << 10}
}

func (h passwordHash) sum(password string) []byte {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	return argon2.IDKey([]byte(norm.NFKC.String(password)), h.Salt, h.Passes, h.MemoryKiB, 1, 32)
}

func (h passwordHash) matches(password string) bool {
	return subtle.ConstantTimeCompare(h.sum(password), h.Sum) == 1
}

// SetupLink returns the token of a one-time link that sets FirstAdmin's
// password, or "" when an admin can already sign in.
func (d *Directory) SetupLink(now time.Time) (token string, err error) {
	err = store.Update(d.db, func(tx *store.Tx) error {
		if ready, err := anyoneInCharge(tx); ready || err != nil {
			return err
		}
		record, found, err := adminTable.Get(tx, FirstAdmin)
		if err != nil {
			return err
		}
		if !found {
			record.Admin = Admin{Name: FirstAdmin, Created: stamp()}
		}
		record.Role = RoleAdmin
		if err := adminTable.Put(tx, FirstAdmin, record); err != nil {
			return err
		}
		// A restart is nobody's decision to withdraw a link, so the earlier ones stay.
		token, err = issuePass(tx, linkPass, record.Name, now, LinkLifetime)
		return err
	})
	return token, err
}

// PasswordLink returns the token of a one-time link that sets an account's
// password. The old password works until the link is used, but no earlier link does.
func (d *Directory) PasswordLink(by, name string, now time.Time) (token string, err error) {
	err = d.changeAdmin(audit.Event{Actor: by, Action: "administrator.link"}, name, func(tx *store.Tx, record adminRecord) (err error) {
		if err := dropPasses(tx, func(p pass) bool { return p.Kind == linkPass && p.Admin == record.Name }); err != nil {
			return err
		}
		token, err = issuePass(tx, linkPass, record.Name, now, LinkLifetime)
		return err
	})
	return token, err
}

// LinkHolder returns the account whose password a link would set.
func (d *Directory) LinkHolder(token string, now time.Time) (Admin, error) {
	return d.passHolder(linkPass, token, now)
}

// SetPassword uses up a link, ends the account's other links and sessions,
// and returns the token of a new session.
func (d *Directory) SetPassword(link, password string, now time.Time) (session string, err error) {
	if _, err := d.LinkHolder(link, now); err != nil {
		return "", err
	}
	return d.replacePassword(linkPass, link, password, now)
}

// ChangePassword is SetPassword for someone who has a session, and knows the account's current password.
func (d *Directory) ChangePassword(session, current, password string, now time.Time) (newSession string, err error) {
	var record adminRecord
	err = store.View(d.db, func(tx *store.Tx) (err error) {
		record, err = holderOf(tx, sessionPass, session, now)
		return err
	})
	if err != nil {
		return "", err
	}
	if !record.Password.matches(current) {
		return "", ErrDenied
	}
	return d.replacePassword(sessionPass, session, password, now)
}

// replacePassword sets the password of a pass's holder, and replaces all their passes by one new session.
func (d *Directory) replacePassword(kind, token, password string, now time.Time) (session string, err error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > MaxPassword {
		return "", problem.Invalid("password", "must be from %d to %d characters long", MinPassword, MaxPassword)
	}
	hash := unmatchable()
	hash.Sum = hash.sum(password)
	err = store.Update(d.db, func(tx *store.Tx) error {
		record, err := holderOf(tx, kind, token, now)
		if err != nil {
			return err
		}
		record.Password = hash
		record.HasPassword = true
		if err := adminTable.Put(tx, Fold(record.Name), record); err != nil {
			return err
		}
		if err := dropPasses(tx, func(p pass) bool { return p.Admin == record.Name }); err != nil {
			return err
		}
		session, err = issuePass(tx, sessionPass, record.Name, now, SessionLifetime)
		if err != nil {
			return err
		}
		return audit.Append(tx, audit.Event{Actor: record.Name, Action: "administrator.password", Target: record.Name})
	})
	return session, err
}

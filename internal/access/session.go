package access

import (
	"bytes"
	"errors"
	"time"

	"launchpad/internal/store"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 7 * 24 * time.Hour

// ErrDenied means that a password, session, link or API token is not valid.
// It does not say why, as that would help a guesser.
var ErrDenied = errors.New("the credential is wrong or no longer valid")

// passTable is keyed by the digest of a pass's token.
const passTable store.Table[pass] = "passes"

const (
	sessionPass = "session"
	linkPass    = "link"
	personPass  = "person"
)

// pass is a short-lived secret that stands for an account, or for a person by their ID.
type pass struct {
	Kind    string    `json:"kind"`
	Admin   string    `json:"admin,omitempty"`
	Person  string    `json:"person,omitempty"`
	Expires time.Time `json:"expires"`
}

// SignIn checks a password and returns the token of a new session. It takes
// as long for an unknown name as for a wrong password. The caller limits its rate.
func (d *Directory) SignIn(name, password string, now time.Time) (session string, err error) {
	records, err := adminTable.Load(d.db)
	if err != nil {
		return "", err
	}
	record := records[Fold(name)]
	if !record.HasPassword {
		record.Password = unmatchable()
	}
	if !record.Password.matches(password) {
		return "", ErrDenied
	}
	err = store.Update(d.db, func(tx *store.Tx) error {
		// The password may have been replaced while it was being checked.
		latest, err := getAdmin(tx, name)
		if err != nil || !bytes.Equal(latest.Password.Sum, record.Password.Sum) {
			return ErrDenied
		}
		session, err = issuePass(tx, sessionPass, record.Name, now, SessionLifetime)
		return err
	})
	return session, err
}

// Session returns the account that a session token stands for.
func (d *Directory) Session(token string, now time.Time) (Admin, error) {
	return d.passHolder(sessionPass, token, now)
}

// SignOut ends a session.
func (d *Directory) SignOut(token string) error {
	return store.Update(d.db, func(tx *store.Tx) error { return passTable.Delete(tx, digestOf(token).String()) })
}

func (d *Directory) passHolder(kind, token string, now time.Time) (admin Admin, err error) {
	err = store.View(d.db, func(tx *store.Tx) error {
		record, err := holderOf(tx, kind, token, now)
		admin = record.Admin
		return err
	})
	return admin, err
}

func holderOf(tx *store.Tx, kind, token string, now time.Time) (adminRecord, error) {
	p, _, err := passTable.Get(tx, digestOf(token).String())
	if err != nil {
		return adminRecord{}, err
	}
	if p.Kind != kind || expired(p.Expires, now) {
		return adminRecord{}, ErrDenied
	}
	return getAdmin(tx, p.Admin)
}

// issuePass stores a new pass for an account, and returns its token.
func issuePass(tx *store.Tx, kind, admin string, now time.Time, lifetime time.Duration) (string, error) {
	token := newSecret("")
	return token, putPass(tx, token, pass{Kind: kind, Admin: admin, Expires: now.Add(lifetime)}, now)
}

// putPass stores a pass, and clears away those that have expired.
func putPass(tx *store.Tx, token string, issued pass, now time.Time) error {
	if err := dropPasses(tx, func(p pass) bool { return expired(p.Expires, now) }); err != nil {
		return err
	}
	return passTable.Put(tx, digestOf(token).String(), issued)
}

func dropPasses(tx *store.Tx, drop func(pass) bool) error {
	passes, err := passTable.All(tx)
	if err != nil {
		return err
	}
	for key, p := range passes {
		if !drop(p) {
			continue
		}
		if err := passTable.Delete(tx, key); err != nil {
			return err
		}
	}
	return nil
}

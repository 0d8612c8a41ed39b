package access

import (
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// A login is a key that the device flow has issued to a person. It has no lasting
// secret. Its access tokens are temporary secrets, and a refresh token buys the next.

const (
	refreshPrefix = "lprefresh_"
	// refreshGrace is how long a used refresh token still works. Two terminals share one, and an answer can be lost.
	refreshGrace = time.Minute
	// maxTokens bounds a login's access tokens, and its refresh tokens. The oldest give way.
	maxTokens = 16
	// maxOwnKeys bounds a client's working logins, and the working keys that its owner has made.
	maxOwnKeys = 25
	// PersonSessionLifetime is how long a browser stays signed in through the identity provider.
	PersonSessionLifetime = 12 * time.Hour
)

// LoginTokens is what a device gets when it signs in or refreshes.
type LoginTokens struct {
	Access  string
	Expires time.Time
	// Refresh is "" if the access token lasts as long as the login.
	Refresh string
}

// CreateLogin gives a person a login that ends at settings.Expires. Its first access token ends at tokenExpires, if that is sooner.
func (d *Directory) CreateLogin(change *setting.Change, person Person, settings KeySettings, tokenExpires, now time.Time) (LoginTokens, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	settings.User = person.Email
	record, err := d.newKeyLocked(person.Client, settings)
	if err != nil {
		return LoginTokens{}, err
	}
	// Nobody is locked out by logins that they have forgotten, so the oldest gives way.
	if working := d.workingKeysLocked(person.Client, OriginLogin, now); len(working) >= maxOwnKeys {
		d.revoke(change, slices.MinFunc(working, func(a, b keyRecord) int { return a.Created.Compare(b.Created) }))
	}
	record.Origin = OriginLogin
	record.Person = person.ID
	record.Digest = digestOf(newSecret("")) // Nobody has this secret.
	tokens := record.addTokens(tokenExpires, now)
	d.logAndSaveKey(change, "key.login", record)
	return tokens, nil
}

func (d *Directory) workingKeysLocked(client string, origin KeyOrigin, now time.Time) (keys []keyRecord) {
	for _, key := range d.keysOf[Fold(client)] {
		if key.record.Origin == origin && key.record.Works(now) {
			keys = append(keys, key.current())
		}
	}
	return keys
}

// addTokens adds an access token, and a refresh token if the login outlasts that.
func (k *keyRecord) addTokens(expires, now time.Time) LoginTokens {
	tokens := LoginTokens{Access: newSecret(KeyPrefix), Expires: earlier(expires, k.Expires)}
	k.Temporary = withSecret(k.Temporary, tokens.Access, tokens.Expires, now)
	if tokens.Expires.Before(k.Expires) {
		tokens.Refresh = newSecret(refreshPrefix + k.ID + "-")
		k.Refresh = withSecret(k.Refresh, tokens.Refresh, k.Expires, now)
	}
	return tokens
}

// withSecret returns a new list of the secrets that still work, and one more.
func withSecret(secrets []timedSecret, secret string, until, now time.Time) []timedSecret {
	kept := slices.DeleteFunc(slices.Clone(secrets), func(s timedSecret) bool { return expired(s.Until, now) })
	kept = append(kept, timedSecret{digestOf(secret), until})
	return kept[max(0, len(kept)-maxTokens):]
}

// LoginHolder returns the person whose login a refresh token would renew.
func (d *Directory) LoginHolder(refreshToken string, now time.Time) (Person, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, _, err := d.refreshableLocked(refreshToken, now)
	if err != nil {
		return Person{}, err
	}
	person, found := d.Person(record.Person)
	if !found {
		return Person{}, ErrDenied
	}
	return person, nil
}

// RefreshLogin uses up a refresh token. Earlier access tokens work until they expire.
func (d *Directory) RefreshLogin(refreshToken string, tokenExpires, now time.Time) (tokens LoginTokens, err error) {
	err = setting.ApplyUnaudited(d.db, func(change *setting.Change) error {
		d.mu.RLock()
		defer d.mu.RUnlock()
		record, used, err := d.refreshableLocked(refreshToken, now)
		if err != nil {
			return err
		}
		record.Refresh = slices.Clone(record.Refresh)
		record.Refresh[used].Until = earlier(record.Refresh[used].Until, now.Add(refreshGrace))
		tokens = record.addTokens(tokenExpires, now)
		d.saveKeys(change, record)
		return nil
	})
	return tokens, err
}

// refreshableLocked returns the working login that has a refresh token, and that token's index.
func (d *Directory) refreshableLocked(refreshToken string, now time.Time) (keyRecord, int, error) {
	id, _, _ := strings.Cut(strings.TrimPrefix(refreshToken, refreshPrefix), "-")
	record, err := d.keyLocked(id)
	at := indexOfSecret(record.Refresh, digestOf(refreshToken))
	if err != nil || at < 0 || expired(record.Refresh[at].Until, now) || !record.Works(now) {
		return keyRecord{}, 0, ErrDenied
	}
	return record, at, nil
}

// EndLogin revokes the login that has an access or refresh token. It ignores any other secret.
func (d *Directory) EndLogin(token string, now time.Time) error {
	d.mu.RLock()
	record, _, err := d.refreshableLocked(token, now)
	d.mu.RUnlock()
	key := record.Key
	if err != nil {
		caller, err := d.Identify(token, now)
		if err != nil {
			return nil //nolint:nilerr // RFC 7009 has the revocation of an unknown token succeed.
		}
		key, _ = d.Key(caller.KeyID) // Keys are never removed.
	}
	if key.Origin != OriginLogin {
		return nil
	}
	return d.RevokeKey(key.User, key.ID)
}

// CreateOwnKey gives a person a new key of their own client. The secret cannot be had again.
func (d *Directory) CreateOwnKey(person Person, settings KeySettings) (key Key, secret string, err error) {
	return d.issueKey(person.Email, "key.create", func() (keyRecord, error) {
		// This runs inside the change, so an offboarding cannot slip in before the key is stored.
		if latest, _ := d.Person(person.ID); latest.HasLeft() {
			return keyRecord{}, problem.Forbidden("your access has ended")
		}
		if len(d.workingKeysLocked(person.Client, OriginOwn, time.Now())) >= maxOwnKeys {
			return keyRecord{}, problem.Conflict("", "you have %d keys already; revoke one first", maxOwnKeys)
		}
		settings.User = person.Email
		record, err := d.newKeyLocked(person.Client, settings)
		record.Origin = OriginOwn
		return record, err
	})
}

// StartPersonSession has change store a browser's session, and returns its token.
func (d *Directory) StartPersonSession(change *setting.Change, person Person, now time.Time) string {
	token := newSecret("")
	session := pass{Kind: personPass, Person: person.ID, Expires: now.Add(PersonSessionLifetime)}
	change.Write(func(tx *store.Tx) error { return putPass(tx, token, session, now) })
	return token
}

// PersonSession returns the person whom a session token stands for.
func (d *Directory) PersonSession(token string, now time.Time) (Person, error) {
	var session pass
	err := store.View(d.db, func(tx *store.Tx) (err error) {
		session, _, err = passTable.Get(tx, digestOf(token).String())
		return err
	})
	if err != nil {
		return Person{}, err
	}
	person, found := d.Person(session.Person)
	if !found || expired(session.Expires, now) || person.HasLeft() {
		return Person{}, ErrDenied
	}
	return person, nil
}

// SignedIn returns the people who have a working login or a session in a browser.
func (d *Directory) SignedIn(now time.Time) ([]Person, error) {
	passes, err := passTable.Load(d.db)
	if err != nil {
		return nil, err
	}
	signedIn := map[string]bool{}
	for _, session := range passes {
		if !expired(session.Expires, now) {
			signedIn[session.Person] = true
		}
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, key := range d.keys {
		if key.record.Works(now) {
			signedIn[key.record.Person] = true
		}
	}
	return slices.DeleteFunc(d.People(), func(p Person) bool { return !signedIn[p.ID] }), nil
}

// SignOutEverywhere has change end a person's logins and sessions. They can sign in again, and their keys stay.
func (d *Directory) SignOutEverywhere(change *setting.Change, person Person, why string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, login := range d.workingKeysLocked(person.Client, OriginLogin, time.Now()) {
		d.revoke(change, login)
	}
	endSessionsOf(change, person)
	change.Log("person.sign_out", person.Email, why)
}

func endSessionsOf(change *setting.Change, person Person) {
	change.Write(func(tx *store.Tx) error {
		return dropPasses(tx, func(p pass) bool { return p.Kind == personPass && p.Person == person.ID })
	})
}

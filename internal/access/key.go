package access

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// KeyPrefix starts every client key.
const KeyPrefix = "lp_"

// KeySettings describes a key. Every field is optional.
type KeySettings struct {
	Label         string    `json:"label" required:"false" doc:"Where the key is used, such as a laptop."`
	User          string    `json:"user,omitempty" doc:"The person to whom the key's usage is assigned."`
	Agent         string    `json:"agent,omitempty" doc:"The agent to which the key's usage is assigned."`
	Application   string    `json:"application,omitempty" doc:"Pins the application, whatever a request reports."`
	Environment   string    `json:"environment,omitempty" doc:"Pins the environment, whatever a request reports."`
	EndUserHeader string    `json:"end_user_header,omitempty" doc:"The header in which the key's requests name their end user, such as X-OpenWebUI-User-Email."`
	Expires       time.Time `json:"expires,omitzero" required:"false" doc:"When the key stops working. Left out, it never does."`
}

// KeyOrigin says who made a key. It is "" for an administrator.
type KeyOrigin string

// The origins.
const (
	OriginLogin KeyOrigin = "login" // A person signed in on a device.
	OriginOwn   KeyOrigin = "own"   // A person made it on their own page.
)

// MaxOverlap is the longest that a rotated key's old secret can go on working.
const MaxOverlap = 30 * 24 * time.Hour

// Key is a client's credential, without its secret.
type Key struct {
	ID     string `json:"id"`
	Client string `json:"client"`
	KeySettings
	Hint        string    `json:"hint" doc:"The secret's last characters."`
	Created     time.Time `json:"created"`
	LastUsed    time.Time `json:"last_used,omitzero" required:"false"`
	Revoked     time.Time `json:"revoked,omitzero" required:"false"`
	LinkExpires time.Time `json:"link_expires,omitzero" required:"false" doc:"Set until the key is collected through its link."`
	Origin      KeyOrigin `json:"origin,omitempty" enum:"login,own" doc:"login for a sign-in on a device, and own for a key that its user made. Left out if an administrator made it."`
	OverlapEnds time.Time `json:"overlap_ends,omitzero" required:"false" doc:"When the secret that the last rotation replaced stops working. Left out if it stopped at once."`
}

// Works reports whether the key is neither revoked nor expired.
func (k Key) Works(now time.Time) bool {
	return k.Revoked.IsZero() && !expired(k.Expires, now) && !expired(k.LinkExpires, now)
}

// Ended reports whether the key can never work again. One whose link has lapsed can be given a new link.
func (k Key) Ended(now time.Time) bool { return !k.Revoked.IsZero() || expired(k.Expires, now) }

// LastDay is the last day on which the key works, if it expires at a midnight of the zone.
func (s KeySettings) LastDay(zone *time.Location) (day time.Time, ok bool) {
	day, end := meter.Day.Period(s.Expires.Add(-time.Hour), zone)
	return day.In(zone), !s.Expires.IsZero() && end.Equal(s.Expires)
}

type keyRecord struct {
	Key
	Digest digest `json:"digest"`
	Link   digest `json:"link,omitzero"`
	// Retired holds the digests of the secrets that rotation has replaced.
	Retired []digest `json:"retired,omitempty"`
	// Temporary holds the secrets that work for a time: a login's access tokens, or a retired secret during an overlap.
	Temporary []timedSecret `json:"temporary,omitempty"`
	// Refresh holds a login's refresh tokens, and Person is the ID of its holder.
	Refresh []timedSecret `json:"refresh,omitempty"`
	Person  string        `json:"person,omitempty"`
}

// timedSecret is a secret that works until a time.
type timedSecret struct {
	Digest digest    `json:"digest"`
	Until  time.Time `json:"until"`
}

func indexOfSecret(secrets []timedSecret, wanted digest) int {
	return slices.IndexFunc(secrets, func(s timedSecret) bool { return s.Digest == wanted })
}

// earlier returns the earlier of a time and a deadline, which is zero for "never".
func earlier(t, deadline time.Time) time.Time {
	if expired(deadline, t) {
		return deadline
	}
	return t
}

// liveKey is a key as stored, plus the use it has seen since.
type liveKey struct {
	record keyRecord
	// lastUsed is in Unix seconds. It is 0 until the key is used in this process.
	lastUsed atomic.Int64
}

func (k *liveKey) current() keyRecord {
	record := k.record
	if second := k.lastUsed.Load(); second != 0 {
		record.LastUsed = time.Unix(second, 0).UTC()
	}
	return record
}

// Keys lists a client's keys, newest first, revoked ones included.
func (d *Directory) Keys(client string) []Key {
	d.mu.RLock()
	defer d.mu.RUnlock()
	keys := []Key{}
	for _, key := range d.keysOf[Fold(client)] {
		keys = append(keys, key.current().Key)
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID)) })
	return keys
}

// Key returns the key with the given ID, even if its client was deleted.
func (d *Directory) Key(id string) (Key, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.keyLocked(id)
	return record.Key, err
}

func (d *Directory) keyLocked(id string) (keyRecord, error) {
	key, ok := d.keys[id]
	if !ok {
		return keyRecord{}, problem.NotFound("there is no key with the ID %q", id)
	}
	return key.current(), nil
}

// CreateKey gives a client a new key. The secret cannot be had again.
func (d *Directory) CreateKey(by, client string, settings KeySettings) (key Key, secret string, err error) {
	return d.issueKey(by, "key.create", func() (keyRecord, error) { return d.newKeyLocked(client, settings) })
}

func (s *KeySettings) clean() error {
	if expired(s.Expires, time.Now()) {
		return problem.Invalid("expires", "is in the past")
	}
	return cmp.Or(cleanText("label", &s.Label), cleanText("user", &s.User), cleanText("agent", &s.Agent),
		cleanText("application", &s.Application), cleanText("environment", &s.Environment), cleanEndUserHeader(&s.EndUserHeader))
}

func (d *Directory) newKeyLocked(client string, s KeySettings) (keyRecord, error) {
	owner, missing := d.clientLocked(client)
	err := cmp.Or(s.clean(), missing)
	return newKey(owner.Name, s), err
}

func newKey(client string, s KeySettings) keyRecord {
	return keyRecord{Key: Key{ID: newID("key_"), Client: client, KeySettings: s, Created: stamp()}}
}

// RotateKey replaces a key's secret. The old one works for overlap more, and any
// before it stops at once. The key keeps its ID, and so its usage and limits.
func (d *Directory) RotateKey(by, id string, overlap time.Duration) (key Key, secret string, err error) {
	if overlap < 0 || overlap > MaxOverlap {
		return Key{}, "", problem.Invalid("overlap", "must be from 0 to %d days", MaxOverlap/(24*time.Hour))
	}
	return d.issueKey(by, "key.rotate", func() (keyRecord, error) {
		record, err := d.keyLocked(id)
		if err != nil {
			return keyRecord{}, err
		}
		if !record.Works(time.Now()) {
			return keyRecord{}, problem.Conflict("", "a revoked or expired key cannot be rotated; create a new one")
		}
		if record.Origin == OriginLogin {
			return keyRecord{}, problem.Conflict("", "a sign-in cannot be rotated; revoke it, and its holder signs in again")
		}
		record.Retired = append(slices.Clone(record.Retired), record.Digest)
		record.Temporary = nil
		record.OverlapEnds = time.Time{}
		if overlap > 0 {
			record.OverlapEnds = earlier(stamp().Add(overlap), record.Expires)
			record.Temporary = []timedSecret{{record.Digest, record.OverlapEnds}}
		}
		return record, nil
	})
}

// RevokeKey ends a key for good. Revoking it again changes nothing.
func (d *Directory) RevokeKey(by, id string) error {
	return d.changeKeys(by, func(change *setting.Change) error {
		record, err := d.keyLocked(id)
		if err != nil || !record.Revoked.IsZero() {
			return err
		}
		d.revoke(change, record)
		return nil
	})
}

func (d *Directory) revoke(change *setting.Change, record keyRecord) {
	record.Revoked = stamp()
	d.logAndSaveKey(change, "key.revoke", record)
}

// issueKey gives a new secret to the key that findLocked returns.
func (d *Directory) issueKey(by, action string, findLocked func() (keyRecord, error)) (Key, string, error) {
	secret := newSecret(KeyPrefix)
	var issued Key
	err := d.changeKeys(by, func(change *setting.Change) error {
		record, err := findLocked()
		if err != nil {
			return err
		}
		record.Digest = digestOf(secret)
		record.Hint = hint(KeyPrefix, secret)
		record.Link = digest{}
		record.LinkExpires = time.Time{}
		d.logAndSaveKey(change, action, record)
		issued = record.Key
		return nil
	})
	if err != nil {
		return Key{}, "", err
	}
	return issued, secret, nil
}

// changeKeys applies a change that is prepared with the directory locked for reading.
func (d *Directory) changeKeys(by string, prepareLocked func(*setting.Change) error) error {
	return setting.Apply(d.db, by, func(change *setting.Change) error {
		d.mu.RLock()
		defer d.mu.RUnlock()
		return prepareLocked(change)
	})
}

func (d *Directory) logAndSaveKey(change *setting.Change, action string, record keyRecord) {
	detail := cmp.Or(record.Label, record.Hint, "no label") + " (" + record.ID + ")"
	if action == "key.rotate" && !record.OverlapEnds.IsZero() {
		detail += "; the old secret works until " + record.OverlapEnds.UTC().Format(time.RFC3339)
	}
	change.Log(action, record.Client, detail)
	d.saveKeys(change, record)
}

func (d *Directory) saveKeys(change *setting.Change, records ...keyRecord) {
	if len(records) == 0 {
		return
	}
	change.Write(func(tx *store.Tx) error { return putKeys(tx, records...) })
	change.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, record := range records {
			d.adoptLocked(record)
		}
	})
}

// adoptLocked brings memory in line with a stored key.
func (d *Directory) adoptLocked(record keyRecord) {
	key, known := d.keys[record.ID]
	if !known {
		key = &liveKey{}
		d.keys[record.ID] = key
		client := Fold(record.Client)
		d.keysOf[client] = append(d.keysOf[client], key)
	}
	for _, old := range key.record.Temporary {
		if record.Origin == OriginLogin && indexOfSecret(record.Temporary, old.Digest) < 0 {
			d.grants.Delete(old.Digest)
		}
	}
	key.record = record
	d.publishLocked(key)
}

func putKeys(tx *store.Tx, records ...keyRecord) error {
	for _, record := range records {
		if err := keyTable.Put(tx, record.ID, record); err != nil {
			return err
		}
	}
	return nil
}

package access

import (
	"strings"
	"time"
)

// KeyLinkLifetime is how long a link that hands a key over can be used.
const KeyLinkLifetime = 7 * 24 * time.Hour

// Awaited reports whether the key has no secret yet, since its link has not been used.
func (k Key) Awaited() bool { return !k.LinkExpires.IsZero() }

// await makes the record a key that its link's holder has yet to collect, and returns the link's token.
func (k *keyRecord) await() string {
	token := newSecret(k.ID + "-")
	k.Link, k.LinkExpires = digestOf(token), stamp().Add(KeyLinkLifetime)
	k.Digest = digestOf(newSecret("")) // of a secret that nobody has
	return token
}

// CreateKeyLink gives a client a new key, and returns the token of a link that
// hands it over once. The secret is made only then, so nobody else ever sees it.
func (d *Directory) CreateKeyLink(by, client string, s KeySettings) (key Key, token string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.newKeyLocked(client, s)
	if err != nil {
		return Key{}, "", err
	}
	token = record.await()
	return record.Key, token, d.saveKeyLocked(by, "key.link", record)
}

// LinkedKey returns the key that a link would hand over, and leaves the link unused.
func (d *Directory) LinkedKey(token string, now time.Time) (Key, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.linkedLocked(token, now)
	return record.Key, err
}

// CollectKey uses up a link.
func (d *Directory) CollectKey(token string, now time.Time) (key Key, secret string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.linkedLocked(token, now)
	if err != nil {
		return Key{}, "", err
	}
	return d.issueLocked("the holder of its link", "key.collect", record)
}

func (d *Directory) linkedLocked(token string, now time.Time) (keyRecord, error) {
	id, _, _ := strings.Cut(token, "-")
	record, err := d.keyLocked(id)
	if err != nil || record.Link != digestOf(token) || !record.Works(now) {
		return keyRecord{}, ErrDenied
	}
	return record, nil
}

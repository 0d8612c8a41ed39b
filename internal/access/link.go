package access

import (
	"strings"
	"time"

	"launchpad/internal/store/setting"
)

// KeyLinkLifetime is how long a link that hands a key over can be used.
const KeyLinkLifetime = 7 * 24 * time.Hour

// Awaited reports whether the key has no secret yet, since its link has not been used.
func (k Key) Awaited() bool { return !k.LinkExpires.IsZero() }

// await makes the record a key that its link's holder has yet to collect, and returns the link's token.
func (k *keyRecord) await() string {
	token := newSecret(k.ID + "-")
	k.Link = digestOf(token)
	k.LinkExpires = stamp().Add(KeyLinkLifetime)
	k.Digest = digestOf(newSecret("")) // Nobody has this secret.
	return token
}

// CreateKeyLink gives a client a new key, and returns the token of a link that
// hands it over once. The secret is made only then, so nobody else ever sees it.
func (d *Directory) CreateKeyLink(by, client string, settings KeySettings) (key Key, token string, err error) {
	err = d.changeKeys(by, func(change *setting.Change) error {
		record, err := d.newKeyLocked(client, settings)
		if err != nil {
			return err
		}
		token = record.await()
		key = record.Key
		d.logAndSaveKey(change, "key.link", record)
		return nil
	})
	return key, token, err
}

// KeyLink is a key that has not been collected, with the token of its link.
type KeyLink struct {
	Key   Key
	Token string
}

// RenewKeyLinks gives a new link to each of the clients' keys that has not been
// collected, even if its link has lapsed. The earlier links stop working.
func (d *Directory) RenewKeyLinks(by string, clients []string) (links []KeyLink, err error) {
	err = d.changeKeys(by, func(change *setting.Change) error {
		for _, client := range clients {
			for _, live := range d.keysOf[Fold(client)] {
				record := live.current()
				if !record.Awaited() || record.Ended(time.Now()) {
					continue
				}
				token := record.await()
				links = append(links, KeyLink{record.Key, token})
				d.logAndSaveKey(change, "key.link", record)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return links, nil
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
	return d.issueKey("the holder of its link", "key.collect", func() (keyRecord, error) { return d.linkedLocked(token, now) })
}

func (d *Directory) linkedLocked(token string, now time.Time) (keyRecord, error) {
	id, _, _ := strings.Cut(token, "-")
	record, err := d.keyLocked(id)
	if err != nil || record.Link != digestOf(token) || !record.Works(now) {
		return keyRecord{}, ErrDenied
	}
	return record, nil
}

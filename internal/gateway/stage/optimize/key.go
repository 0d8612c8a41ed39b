package optimize

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"

	"launchpad/internal/store"
)

var keyTable = store.Table[Key]("prompt_hash_key")

// Key is the box's secret for hashing prompts, so that a receipt's hash cannot be used to test guesses at one.
type Key []byte

// OpenKey returns the stored key, which it makes the first time.
func OpenKey(db *store.DB) (key Key, err error) {
	err = store.Update(db, func(tx *store.Tx) (err error) {
		var found bool
		key, found, err = keyTable.Get(tx, "key")
		if found || err != nil {
			return err
		}
		key = Key(rand.Text())
		return keyTable.Put(tx, "key", key)
	})
	if err != nil {
		return nil, fmt.Errorf("open the prompt hash key: %w", err)
	}
	return key, nil
}

// Hash is 128 bits, in hexadecimal. The same texts hash differently in each scope.
func (k Key) Hash(scope string, texts ...string) string {
	h := k.newHasher(scope)
	for _, text := range texts {
		h.add([]byte(text))
	}
	return h.sum()
}

// A hasher computes Key.Hash one text at a time.
type hasher struct{ mac hash.Hash }

func (k Key) newHasher(scope string) hasher {
	h := hasher{hmac.New(sha256.New, k)}
	h.add([]byte(scope))
	return h
}

func (h hasher) add(text []byte) {
	h.mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(text))))
	h.mac.Write(text)
}

func (h hasher) sum() string { return hex.EncodeToString(h.mac.Sum(nil)[:16]) }

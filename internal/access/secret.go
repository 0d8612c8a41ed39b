package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// digest is what is stored in place of a secret. Secrets carry 128 random
// bits or more, so a fast hash is enough.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func (d digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d *digest) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	copy(d[:], raw)
	return err
}

func newSecret(prefix string) string { return prefix + strings.ToLower(rand.Text()) }

// newID returns a public identifier of 60 random bits.
func newID(prefix string) string { return newSecret(prefix)[:len(prefix)+12] }

// newSalt returns 80 random bits.
func newSalt() string { return newSecret("")[:16] }

// hint is enough of a secret for its holder to recognise it in a list.
func hint(prefix, secret string) string { return prefix + "…" + secret[len(secret)-4:] }

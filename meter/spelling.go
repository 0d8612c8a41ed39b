package meter

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	bolt "go.etcd.io/bbolt"
)

// IgnoresCase reports whether values that differ only in case are one name, as they are to
// limits. A client that was deleted and made again may have rows under both spellings.
func (d Dimension) IgnoresCase() bool { return d == Team || d == Client || d == User || d == Agent }

// same reports whether two values of the dimension are one.
func (d Dimension) same(a, b string) bool {
	return a == b || d.IgnoresCase() && len(a) == len(b) && strings.EqualFold(a, b)
}

// spellingsUnder returns each prefix that some key has, and that is start followed by
// name in any case. It follows the keys letter by letter, so it passes no other name's.
func spellingsUnder(c *bolt.Cursor, start []byte, name string) (prefixes [][]byte) {
	if key, _ := c.Seek(start); !bytes.HasPrefix(key, start) {
		return nil
	}
	if name == "" {
		return [][]byte{start}
	}
	letter, size := utf8.DecodeRuneInString(name)
	prefixes = spellingsUnder(c, append(bytes.Clone(start), name[:size]...), name[size:])
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		if utf8.RuneLen(other) == size {
			prefixes = append(prefixes, spellingsUnder(c, utf8.AppendRune(bytes.Clone(start), other), name[size:])...)
		}
	}
	return prefixes
}

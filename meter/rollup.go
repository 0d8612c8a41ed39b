package meter

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"launchpad/internal/store"
)

// A rollup is a set of dimensions that rows are summed by. Its number is part of the store's format.
type rollup byte

// The rollups run from the fewest sums to the most, so the first that covers a query is the quickest.
const (
	byPromptSize rollup = iota
	byEnvironment
	byApplication
	byClient
	byEndUser
)

// rollups lists each rollup's dimensions, in the order of its keys. A new
// dimension goes at the end of one of these lists. Older keys end before it, so
// they count as blank on it and every breakdown still sums to its total. A whole
// new rollup would have no sums for the past.
var rollups = [...][]Dimension{
	byPromptSize:  {PromptSize, Model, Provider, Place, Traffic},
	byEnvironment: {Environment, Model, Provider, Place, Traffic},
	byApplication: {Application, Model, Provider, Place, Traffic},
	byClient:      {Client, Team, Key, User, Agent, Model, Provider, Place, Traffic},
	byEndUser:     {EndUser, Model, Provider, Place, Traffic},
}

// covering returns a rollup that has all the dimensions.
func covering(needed []Dimension) (r rollup, ok bool) {
	i := slices.IndexFunc(rollups[:], func(has []Dimension) bool {
		return !slices.ContainsFunc(needed, func(d Dimension) bool { return !slices.Contains(has, d) })
	})
	return rollup(i), i >= 0
}

// prefixSize is the length of a key's grain, period and rollup, which the labels
// follow. Keys sort in that order, so all that one commit changes lies on a few pages.
const prefixSize = 1 + 8 + 1

func (r rollup) appendPrefix(dst []byte, p period) []byte {
	dst = append(dst, byte(p.grain))
	dst = appendTime(dst, p.from)
	return append(dst, byte(r))
}

// appendKey leaves out the blank labels at a key's end, so that a row has the
// same key before and after a dimension is added.
func (r rollup) appendKey(dst []byte, p period, labels *Labels) []byte {
	dst = r.appendPrefix(dst, p)
	end := len(dst)
	for _, d := range rollups[r] {
		dst = appendText(dst, labels[d])
		if labels[d] != "" {
			end = len(dst)
		}
	}
	return dst[:end]
}

// readKey is the inverse of appendKey. It sets the rollup's dimensions in labels.
func (r rollup) readKey(key []byte, labels *storedLabels) {
	rest := key[prefixSize:]
	for _, d := range rollups[r] {
		labels[d], rest = cutText(rest) // Past the key's end, a label is blank.
	}
}

// read calls visit with a period's sums that match, until it returns false.
func (r rollup) read(tx *store.Tx, p period, m matcher, visit func(*storedLabels, *sums) bool) error {
	c := tx.Bucket(rollupBucket).Cursor()
	for _, prefix := range r.prefixes(c, p, m) {
		more, err := r.readUnder(c, prefix, m, visit)
		if err != nil {
			return fmt.Errorf("rollup of %s: %w", p.from, err)
		}
		if !more {
			break
		}
	}
	return nil
}

// prefixes returns how the keys begin that could match. They are long if the matcher names the rollup's first dimension.
func (r rollup) prefixes(c *bolt.Cursor, p period, m matcher) [][]byte {
	prefix := r.appendPrefix(nil, p)
	first := rollups[r][0]
	i := m.index(first)
	if i < 0 {
		return [][]byte{prefix}
	}
	value := m[i].value
	prefixes := [][]byte{appendText(slices.Clip(prefix), value)}
	if !first.IgnoresCase() {
		return prefixes
	}
	// A name may be one of the words that are stored in a single byte, which are in lower case.
	prefixes = append(prefixes, appendText(slices.Clip(prefix), strings.ToLower(value)))
	withLength := binary.AppendUvarint(prefix, uint64(firstLength+len(value)))
	prefixes = append(prefixes, spellingsUnder(c, withLength, value)...)
	slices.SortFunc(prefixes, bytes.Compare)
	return slices.CompactFunc(prefixes, bytes.Equal)
}

// readUnder is read for the keys with one prefix. It reports whether visit wants more.
func (r rollup) readUnder(c *bolt.Cursor, prefix []byte, m matcher, visit func(*storedLabels, *sums) bool) (more bool, err error) {
	var (
		labels storedLabels
		s      sums
	)
	below, _ := seekBelow(c, prefix)
	if err := checkBelow(c, below, prefix); err != nil {
		return false, err
	}
	key, data := c.Seek(prefix)
	for ; bytes.HasPrefix(key, prefix); key, data = c.Next() {
		r.readKey(key, &labels)
		if !m.matches(&labels) {
			continue
		}
		if _, err := s.cut(data); err != nil {
			return false, err
		}
		if !visit(&labels, &s) {
			return false, nil
		}
	}
	return true, checkAbove(c, key, prefix)
}

package prompt

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// seed keys this package's hashes. It and they stay in memory, so they tell nothing of a prompt.
// It is new at each start, and kept through a handover.
var seed = rand.Uint64()

// Seed returns the key of the hashes, for the daemon that takes over.
func Seed() uint64 { return seed }

// SetSeed has the hashes match an earlier daemon's. Call it before the first request.
func SetSeed(earlier uint64) { seed = earlier }

// fieldHasher hashes a list of fields. Each is first hashed by itself, so that
// no choice of one, such as a prompt, can make up for another, such as the client's name.
type fieldHasher struct{ all, field xxhash.Digest }

func newFieldHasher() (h fieldHasher) {
	h.all.ResetWithSeed(seed)
	h.field.ResetWithSeed(seed)
	return h
}

// endField adds what has been written to h.field.
func (h *fieldHasher) endField() {
	h.addNumber(h.field.Sum64())
	h.field.ResetWithSeed(seed)
}

func (h *fieldHasher) addBytes(field []byte) {
	_, _ = h.field.Write(field) // A hash takes every write.
	h.endField()
}

func (h *fieldHasher) addStrings(fields ...string) {
	for _, field := range fields {
		_, _ = h.field.WriteString(field)
		h.endField()
	}
}

func (h *fieldHasher) addNumber(n uint64) {
	var encoded [8]byte
	binary.LittleEndian.PutUint64(encoded[:], n)
	_, _ = h.all.Write(encoded[:])
}

package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// Key stands for a request and all else that decides its answer.
type Key [sha256.Size]byte

// ignored are the fields that say how an answer is delivered or who asked, and not what it is.
var ignored = []string{"stream", "stream_options", "metadata", "user", "safety_identifier", "prompt_cache_key", "client_metadata"}

// KeyOf hashes the context and every field of body, in any order, but for the ignored. body must be a JSON object.
func KeyOf(body []byte, context ...string) (key Key) {
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.ParseOutline(body, 1) // The dialect has read it.

	type field struct {
		name  string
		value []byte
	}
	var fields []field
	for name, value := range root.Members() {
		if !slices.Contains(ignored, name.String()) {
			fields = append(fields, field{name.String(), value.Raw()})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })

	h := sha256.New()
	write := func(p []byte) {
		h.Write(binary.BigEndian.AppendUint64(key[:0], uint64(len(p))))
		h.Write(p)
	}
	for _, s := range context {
		write([]byte(s))
	}
	for _, f := range fields {
		write([]byte(f.name))
		write(f.value)
	}
	h.Sum(key[:0])
	return key
}

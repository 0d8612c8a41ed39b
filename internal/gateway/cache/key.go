package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// Key stands for a request and all else that decides its answer.
type Key [sha256.Size]byte

// ignored are the fields that say how an answer is delivered or who asked, and not what it is.
var ignored = []string{"stream", "stream_options", "metadata", "user", "safety_identifier", "prompt_cache_key", "client_metadata"}

// KeyOf hashes the context and every field of body, in any order, but for the ignored. body must be a JSON object.
func KeyOf(body []byte, context ...string) Key {
	h := sha256.New()
	for _, s := range context {
		writeWithLength(h, []byte(s))
	}
	for _, f := range sortedFields(body) {
		writeWithLength(h, []byte(f.name))
		writeWithLength(h, f.value)
	}
	return Key(h.Sum(nil))
}

type field struct {
	name  string
	value []byte
}

func sortedFields(body []byte) (fields []field) {
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.ParseOutline(body, 1) // The dialect has read it.
	for key, value := range root.Members() {
		if name := key.String(); !slices.Contains(ignored, name) {
			fields = append(fields, field{name, value.Raw()})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return fields
}

// writeWithLength keeps one value from running into the next.
func writeWithLength(h hash.Hash, value []byte) {
	h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(value))))
	h.Write(value)
}

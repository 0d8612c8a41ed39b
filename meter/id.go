package meter

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"time"

	"launchpad/internal/base/problem"
)

// ID identifies a request. It starts with the admission time, so ids sort by it.
type ID [12]byte

// NewID returns an id for a request admitted at t.
func NewID(t time.Time) ID {
	id := firstID(t)
	binary.BigEndian.PutUint32(id[8:], rand.Uint32())
	return id
}

// firstID is the least id at t.
func firstID(t time.Time) (id ID) {
	binary.BigEndian.PutUint64(id[:], uint64(t.UnixNano()))
	return id
}

// Time is when the request was admitted, which decides the windows it counts in.
func (id ID) Time() time.Time { return time.Unix(0, int64(binary.BigEndian.Uint64(id[:]))) }

func (id ID) String() string { return hex.EncodeToString(id[:]) }

func (id ID) less(other ID) bool { return bytes.Compare(id[:], other[:]) < 0 }

// ParseID is the inverse of String. Its error names field.
func ParseID(field, typed string) (ID, error) {
	typed = strings.TrimSpace(typed)
	// An answer's own id is the request's, after a prefix such as "msg_" or "chatcmpl-".
	raw, err := hex.DecodeString(typed[strings.LastIndexAny(typed, "_-")+1:])
	if err != nil || len(raw) != len(ID{}) {
		return ID{}, problem.Invalid(field, "%.40q is not a request id, which is 24 hexadecimal digits", typed)
	}
	return ID(raw), nil
}

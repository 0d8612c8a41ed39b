// Package span validates JSON in one pass and hands out its values as spans of
// the input, so that they can be copied without being decoded.
package span

import (
	"bytes"
	"fmt"
	"math"
	"sync"
)

// Limits on one document.
const (
	MaxDepth = 200
	// MaxValues bounds the index of even the largest document. Names count as values.
	MaxValues = 2 << 20

	// A document may hold baseValues, and one more for each bytesPerValue of its
	// size. That is the size of a node, so the index grows no faster than the text.
	baseValues    = 256 << 10
	bytesPerValue = 16
)

// node is one value or member name. A container's children follow it.
type node struct {
	start, end uint32 // offsets in Doc.src
	next       uint32 // the first node that is not inside this one
	kind       Kind
	escaped    bool
}

// Doc is an index of one JSON text. It can be reused, which ends the life of
// its Values but not of the spans taken from them.
type Doc struct {
	src []byte
	// ownsSource is true if src is a copy, which may be repaired in place.
	ownsSource bool

	// nodes is the index. A scan stores the nodes that fit, and counts them all.
	nodes     []node
	count     int
	maxValues int

	// indexDepth is the depth of the deepest values that are indexed.
	indexDepth int
	// bulkName is the name that ParseWithout was given, and bulkMembers counts
	// the members of that name around the value that is being scanned.
	bulkName    string
	bulkMembers int
	err         error
}

// Parse indexes src, which it never changes. It skips a byte order mark, and
// reads invalid UTF-8 and lone surrogates as U+FFFD.
func (d *Doc) Parse(src []byte) (Value, error) { return d.parse(src, MaxDepth, "") }

// ParseOutline checks all of src as Parse does, but indexes it only down to a
// depth, of which the root's is 0. The arrays and objects at that depth have
// their Kind, Raw and Empty, but yield no items or members.
func (d *Doc) ParseOutline(src []byte, depth int) (Value, error) { return d.parse(src, depth, "") }

// ParseWithout is Parse for a document that may hold a great deal under one
// name. Within such a member, it treats every array as ParseOutline does.
func (d *Doc) ParseWithout(src []byte, name string) (Value, error) {
	return d.parse(src, MaxDepth, name)
}

func (d *Doc) parse(src []byte, indexDepth int, bulkName string) (Value, error) {
	const longest = math.MaxInt32 / 2
	if len(src) > longest {
		return Value{}, fmt.Errorf("more than %d bytes", longest)
	}
	*d = Doc{
		src:        bytes.TrimPrefix(src, []byte("\ufeff")),
		nodes:      d.nodes,
		maxValues:  min(baseValues+len(src)/bytesPerValue, MaxValues),
		indexDepth: indexDepth,
		bulkName:   bulkName,
	}
	if err := d.repairSource(); err != nil {
		return Value{}, err
	}
	if d.nodes == nil {
		d.growIndex(min(len(src)/2+1, 8))
	}
	d.scan()
	if d.err == nil && d.count > len(d.nodes) {
		// Scanning twice costs less memory than growing the index step by step.
		d.growIndex(d.count)
		d.scan()
	}
	if d.err != nil {
		return Value{}, d.err
	}
	return Value{d, 0}, nil
}

// repairSource replaces a source that is not valid UTF-8 with a repaired copy.
func (d *Doc) repairSource() error {
	repaired, err := RepairUTF8(d.src)
	if err != nil {
		return err
	}
	d.ownsSource = !sameBytes(repaired, d.src)
	d.src = repaired
	return nil
}

func sameBytes(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// A pooled Doc keeps an index of up to smallIndex nodes. A larger index waits
// in a pool of its own, so that a steady run of small documents does not keep it alive.
const smallIndex = 32 << 10

var (
	docs         = sync.Pool{New: func() any { return new(Doc) }}
	largeIndexes sync.Pool // of *[]node
)

func (d *Doc) growIndex(count int) {
	if count <= smallIndex {
		// The slack spares the next turn of a conversation a second scan.
		d.nodes = make([]node, min(2*count, smallIndex))
		return
	}
	if pooled, ok := largeIndexes.Get().(*[]node); ok && len(*pooled) >= count {
		d.nodes = *pooled
		return
	}
	d.nodes = make([]node, count)
}

// Borrow returns a Doc whose memory is likely to be in the processor's cache.
func Borrow() *Doc { return docs.Get().(*Doc) }

// Return gives a borrowed Doc back, which ends the life of its Values.
func (d *Doc) Return() {
	if len(d.nodes) > smallIndex {
		large := d.nodes
		largeIndexes.Put(&large)
		d.nodes = nil
	}
	d.src = nil
	docs.Put(d)
}

// Outline is ParseOutline for a caller that has no Doc. It returns an absent Value if src is not JSON.
func Outline(src []byte, depth int) Value {
	root, _ := new(Doc).ParseOutline(src, depth)
	return root
}

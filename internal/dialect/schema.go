package dialect

import (
	"bytes"
	"slices"
)

// Schema is a JSON schema as the client wrote it, and the keywords in it that
// a grammar compiler would fail on. Those depend on nothing but the schema.
type Schema struct {
	Raw  []byte
	cuts []cut
}

// compilers is a set of grammar compilers.
type compilers uint8

const (
	llamacpp compilers = 1 << iota
	xgrammar
	both = llamacpp | xgrammar
)

func compilersOf(grammar string) compilers {
	switch grammar {
	case "llamacpp":
		return llamacpp
	case "xgrammar":
		return xgrammar
	case "none":
		return 0
	}
	return both
}

// cut is one member of a schema, or a whole boolean schema, by its offsets in Raw.
type cut struct {
	keyword    string
	start, end int
	fails      compilers
}

// Append appends the schema without the keywords that a Profile's Grammar would fail on.
func (s Schema) Append(dst []byte, grammar string) []byte {
	const space = " \t\r\n"
	engine, from := compilersOf(grammar), 0
	for _, c := range s.cuts {
		if c.fails&engine == 0 || c.start < from {
			continue
		}
		if c.keyword == booleanSchema {
			dst, from = append(append(dst, s.Raw[from:c.start]...), "{}"...), c.end
			continue
		}
		dst, from = bytes.TrimRight(append(dst, s.Raw[from:c.start]...), space), c.end
		// A member goes with the comma before it, or else the one after.
		if rest := bytes.TrimLeft(s.Raw[from:], space); dst[len(dst)-1] == ',' {
			dst = dst[:len(dst)-1]
		} else if rest[0] == ',' {
			from = len(s.Raw) - len(rest) + 1
		}
	}
	return append(dst, s.Raw[from:]...)
}

func (s Schema) relaxed(list []string, owner, grammar string) []string {
	first := len(list)
	for _, c := range s.cuts {
		if entry := owner + ": " + c.keyword; c.fails&compilersOf(grammar) != 0 && !slices.Contains(list[first:], entry) {
			list = append(list, entry)
		}
	}
	return list
}

const booleanSchema = "boolean schema"

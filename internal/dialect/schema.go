package dialect

import (
	"bytes"
	"slices"
)

// Schema is a JSON schema as the client wrote it, and the parts of it that a
// grammar compiler would fail on. Those depend on nothing but the schema.
type Schema struct {
	Raw  []byte
	cuts []cut // in the order of their offsets
	// targets maps each reference, such as "#/$defs/Node", to the schema that it names.
	targets map[string][]byte
	// cost estimates a compiler's work, in grammar rules.
	cost int
	// misplacesRequired is true if a list of required properties stands among the properties.
	misplacesRequired bool
}

// The names of the grammar compilers, for Profile.Grammar.
const (
	GrammarLlamaCpp = "llamacpp"
	GrammarXGrammar = "xgrammar"
	GrammarNone     = "none"
)

// compilers is a set of grammar compilers.
type compilers uint8

const (
	llamacpp compilers = 1 << iota
	xgrammar
	both = llamacpp | xgrammar
)

func compilersOf(grammar string) compilers {
	switch grammar {
	case GrammarLlamaCpp:
		return llamacpp
	case GrammarXGrammar:
		return xgrammar
	case GrammarNone:
		return 0
	}
	return both
}

// A cut is a part of Schema.Raw that is left out for the compilers that fail on it.
type cut struct {
	keyword    string
	start, end int32
	fails      compilers
	// whole is true for a subschema, which becomes {}. Any other cut is one member of an object.
	whole bool
}

// Append appends the schema without the keywords that a Profile's Grammar would fail on.
// A request's schemas are written through a SchemaWriter instead.
func (s Schema) Append(dst []byte, grammar string) []byte {
	return s.appendFor(dst, compilersOf(grammar))
}

func (s Schema) appendFor(dst []byte, engine compilers) []byte {
	const space = " \t\r\n"
	from := 0
	for _, c := range s.cuts {
		if c.fails&engine == 0 || int(c.start) < from {
			continue
		}
		dst = append(dst, s.Raw[from:c.start]...)
		from = int(c.end)
		if c.whole {
			dst = append(dst, "{}"...)
			continue
		}
		// A member goes with the comma before it, or else with the one after it.
		dst = bytes.TrimRight(dst, space)
		rest := bytes.TrimLeft(s.Raw[from:], space)
		if dst[len(dst)-1] == ',' {
			dst = dst[:len(dst)-1]
		} else if rest[0] == ',' {
			from = len(s.Raw) - len(rest) + 1
		}
	}
	return append(dst, s.Raw[from:]...)
}

// cutAll leaves out every use of these keywords for some compilers. It works
// for references and unions, of which ReadSchema notes each use.
func (s *Schema) cutAll(fails compilers, keywords ...string) {
	s.cuts = slices.Clone(s.cuts)
	for i := range s.cuts {
		if slices.Contains(keywords, s.cuts[i].keyword) {
			s.cuts[i].fails |= fails
		}
	}
}

// relaxed adds the keywords that are left out for a grammar to list, each after its owner's name.
func (s Schema) relaxed(list []string, owner, grammar string) []string {
	first := len(list)
	for _, c := range s.cuts {
		if c.fails&compilersOf(grammar) == 0 {
			continue
		}
		entry := owner + ": " + c.keyword
		if !slices.Contains(list[first:], entry) {
			list = append(list, entry)
		}
	}
	return list
}

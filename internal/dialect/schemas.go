package dialect

import (
	"bytes"
	"net/http"
	"regexp"
)

// The limits on what an engine is asked to compile, in grammar rules.
const (
	maxSchemaCost  = 50_000
	maxRequestCost = 200_000
	// bytesPerRule charges for a schema's size, since compilers copy it many times.
	bytesPerRule = 16
)

func (s *Schema) tooCostly() bool { return s.cost > maxSchemaCost }

// CheckSchemas refuses an output format and tools that are too large for an engine to compile.
func CheckSchemas(format Format, tools []*Tool) error {
	const tooLarge = "too large or complex for a hosted model; use fewer properties, values and references"
	if format.Schema.tooCostly() {
		return BadRequest("the output format's schema is " + tooLarge)
	}
	total := format.Schema.cost
	for _, t := range tools {
		if t.Deferred { // it is shown as text, and never compiled
			continue
		}
		if t.Schema.tooCostly() {
			return BadRequest("tools: the schema of %q is "+tooLarge, t.Name)
		}
		total += t.Schema.cost
	}
	if total > maxRequestCost {
		return BadRequest("tools: their schemas together are " + tooLarge)
	}
	return nil
}

// BadRequest returns a 400. Strings among args are cut short and made printable.
func BadRequest(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Message: sprintf(format, args)}
}

// SchemaWriter writes the schemas of one request for a Profile's Grammar.
//
// llama.cpp names the rule for a reference after its pointer, and shares those
// rules among all of a request's schemas. Where two different schemas would get
// one name, it compiles a grammar that nobody has checked. The later schema
// then loses its references.
type SchemaWriter struct {
	Grammar string

	rules    map[string]rule // by name
	prefixes map[string]bool // the names under which one of those rules would be a subrule
}

// A rule is what a reference stands for.
type rule struct {
	ref    string
	target []byte
}

// Append appends a schema without what the compiler would fail on.
func (w *SchemaWriter) Append(dst []byte, s Schema) []byte {
	engine := compilersOf(w.Grammar)
	if engine&llamacpp != 0 && !w.claimRules(s.targets) {
		s.cutAll(llamacpp, "$ref")
	}
	return s.appendFor(dst, engine)
}

var notInRuleName = regexp.MustCompile(`[^a-zA-Z0-9-]+`)

// claimRules reserves the names of a schema's rules, all or none, and reports whether it could.
func (w *SchemaWriter) claimRules(targets map[string][]byte) bool {
	if len(targets) == 0 {
		return true
	}
	var own SchemaWriter
	for ref, target := range targets {
		name := notInRuleName.ReplaceAllString(ref, "-")
		meaning := rule{ref, target}
		if w.clashes(name, meaning) || own.clashes(name, meaning) {
			return false
		}
		own.claim(name, meaning)
	}
	for name, meaning := range own.rules {
		w.claim(name, meaning)
	}
	return true
}

func (w *SchemaWriter) clashes(name string, meaning rule) bool {
	if earlier, taken := w.rules[name]; taken {
		return earlier.ref != meaning.ref || !bytes.Equal(earlier.target, meaning.target)
	}
	for i := range len(name) {
		if name[i] == '-' && w.rules[name[:i]].ref != "" {
			return true
		}
	}
	return w.prefixes[name]
}

func (w *SchemaWriter) claim(name string, meaning rule) {
	if w.rules == nil {
		w.rules = map[string]rule{}
		w.prefixes = map[string]bool{}
	}
	w.rules[name] = meaning
	for i := range len(name) {
		if name[i] == '-' {
			w.prefixes[name[:i]] = true
		}
	}
}

package mend

import (
	"strings"

	"launchpad/internal/dialect/span"
)

// schema is a part of a tool's JSON schema. The zero schema allows anything.
type schema struct{ root, node span.Value }

func (t *tool) schema() schema {
	if !t.parsed.Set() {
		t.parsed = span.Outline([]byte(t.rawSchema.Value()), span.MaxDepth)
	}
	return schema{t.parsed, t.parsed}
}

// declares reports whether the tool has an argument of that name.
func (t *tool) declares(key string) bool { return t.schema().property(key).node.Set() }

// kindSet has a bit for each span.Kind, and one for the numbers that are not whole.
type kindSet uint8

const (
	fractions kindSet = 1 << (span.Object + 1)
	anyKind           = fractions<<1 - 1
)

func (k kindSet) has(kind span.Kind) bool { return k&(1<<kind) != 0 }

var kindsByType = map[string]kindSet{
	"null": 1 << span.Null, "boolean": 1 << span.Bool, "integer": 1 << span.Number, "number": 1<<span.Number | fractions,
	"string": 1 << span.String, "array": 1 << span.Array, "object": 1 << span.Object,
}

// kinds is the kinds of value that the schema allows.
func (s schema) kinds() (allowed kindSet) {
	for _, branch := range s.branches() {
		allowed |= ownKinds(branch)
	}
	return allowed
}

// ownKinds is kinds for a schema that is no union and no reference.
func ownKinds(node span.Value) (allowed kindSet) {
	types := node.Get("type")
	allowed = kindsByType[string(types.Keyword())]
	for item := range types.Items() {
		allowed |= kindsByType[string(item.Keyword())]
	}
	if allowed != 0 {
		return allowed
	}
	for item := range node.Get("enum").Items() {
		allowed |= 1 << item.Kind()
	}
	if constant := node.Get("const"); constant.Set() {
		allowed |= 1 << constant.Kind()
	}
	if allowed == 0 {
		return anyKind
	}
	return allowed
}

// branches follows the schema's references and unions. If there are very many, it gives one that allows anything.
func (s schema) branches() (found []span.Value) {
	const mostSteps = 64
	pending := []span.Value{s.node}
	for steps := 0; len(pending) > 0; steps++ {
		if steps+len(pending) > mostSteps {
			return []span.Value{{}}
		}
		node := pending[0]
		pending = pending[1:]
		union := node.Get("anyOf").Or(node.Get("oneOf"))
		if all := node.Get("allOf"); all.Len() == 1 {
			union = all
		}
		switch reference := node.Get("$ref"); {
		case node.Get("type").Set():
			found = append(found, node)
		case reference.Set():
			pending = append(pending, s.resolve(reference.String()))
		case union.Kind() == span.Array && !union.Empty():
			for branch := range union.Items() {
				pending = append(pending, branch)
			}
		default:
			found = append(found, node)
		}
	}
	return found
}

func (s schema) resolve(reference string) span.Value {
	steps := strings.Split(reference, "/")
	if steps[0] != "#" {
		return span.Value{}
	}
	node := s.root
	for _, step := range steps[1:] {
		node = node.Get(step)
	}
	return node
}

// only returns the one branch that allows a kind, since only then is it certain what lies within.
func (s schema) only(kind span.Kind) (only span.Value) {
	count := 0
	for _, branch := range s.branches() {
		if ownKinds(branch).has(kind) {
			only = branch
			count++
		}
	}
	if count != 1 {
		return span.Value{}
	}
	return only
}

// property is the schema of an object's member.
func (s schema) property(key string) schema {
	object := s.only(span.Object)
	node := object.Get("properties").Get(key)
	if extra := object.Get("additionalProperties"); !node.Set() && extra.Kind() == span.Object && !object.Get("patternProperties").Set() {
		node = extra
	}
	return schema{s.root, node}
}

// item is the schema of each item of an array.
func (s schema) item() schema {
	array := s.only(span.Array)
	if array.Get("prefixItems").Set() {
		return schema{}
	}
	return schema{s.root, array.Get("items")}
}

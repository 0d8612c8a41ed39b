package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON is the format of files that may have comments and trailing commas.
var JSON = Format{Comment: "// ", edit: editJSON}

// StrictJSON is for a program that ignores a whole file if it has a comment or a trailing comma.
var StrictJSON = Format{edit: func(text []byte, newline string, e Edit) ([]byte, error) {
	edited, err := editJSON(text, newline, e)
	if err == nil && !json.Valid(edited) {
		return nil, errors.New("its program does not load JSON with comments or trailing commas; take those out first")
	}
	return edited, err
}}

const blank = " \t\r\n"

func editJSON(text []byte, newline string, e Edit) ([]byte, error) {
	// The parser wants a line end after a closing comment, and a value after nothing but comments.
	root, err := hujson.Parse(slices.Concat(text, []byte("\n")))
	if err != nil {
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = slices.Concat(text, []byte(newline))
		}
		var retryErr error
		root, retryErr = hujson.Parse(slices.Concat(text, []byte("{}"+newline+"\n")))
		if retryErr != nil {
			return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
		}
	}
	layout := jsonLayout{newline, "  "}
	if top, ok := root.Value.(*hujson.Object); ok {
		layout.step = cmp.Or(indentOf(top), layout.step)
	}
	if err := layout.edit(&root, e, 0); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(root.Pack(), []byte("\n")), nil
}

// jsonLayout is how a file ends and indents its lines.
type jsonLayout struct{ newline, step string }

// edit follows the path from v, which is depth keys along it.
func (l jsonLayout) edit(v *hujson.Value, e Edit, depth int) error {
	if depth == len(e.Path) {
		var indented bytes.Buffer
		err := json.Indent(&indented, []byte(literal(e.Value)), strings.Repeat(l.step, depth), l.step)
		v.Value = hujson.Literal(strings.ReplaceAll(indented.String(), "\n", l.newline))
		return err
	}
	if depth > 0 && v.Value.Kind() == 'n' {
		v.Value = &hujson.Object{}
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%s is not a JSON object", cmp.Or(strings.Join(e.Path[:depth], "."), "it"))
	}
	// Of repeated keys the last one counts.
	for i := len(object.Members) - 1; i >= 0; i-- {
		if object.Members[i].Name.Value.(hujson.Literal).String() != e.Path[depth] {
			continue
		}
		if e.Value == nil && depth == len(e.Path)-1 {
			remove(object, i)
			continue
		}
		return l.edit(&object.Members[i].Value, e, depth+1)
	}
	if e.Value == nil {
		return nil
	}
	return l.edit(l.add(object, e.Path[depth], depth), e, depth+1)
}

// add appends a member on a line of its own, after any comments that closed the object.
func (l jsonLayout) add(object *hujson.Object, name string, depth int) *hujson.Value {
	indent := cmp.Or(indentOf(object), strings.Repeat(l.step, depth+1))
	comments := bytes.TrimRight(object.AfterExtra, blank)
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, []byte(l.newline+indent)), Value: hujson.Literal(literal(name))},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: hujson.Literal("null")},
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // This makes hujson keep the trailing comma.
	}
	object.AfterExtra = object.AfterExtra[len(comments):]
	if !bytes.Contains(object.AfterExtra, []byte("\n")) {
		object.AfterExtra = []byte(l.newline + strings.Repeat(l.step, depth))
	}
	object.Members = append(object.Members, member)
	return &object.Members[len(object.Members)-1].Value
}

// remove takes a member out, and hands its comments to what follows.
func remove(object *hujson.Object, i int) {
	gone := object.Members[i]
	next := &object.AfterExtra
	if i+1 < len(object.Members) {
		next = &object.Members[i+1].Name.BeforeExtra
	} else if i > 0 && gone.Value.AfterExtra == nil {
		// The object had no trailing comma, so the new last member must not get one.
		last := &object.Members[i-1].Value
		gone.Name.BeforeExtra = slices.Concat(last.AfterExtra, gone.Name.BeforeExtra)
		last.AfterExtra = nil
	}
	comments := slices.Concat(gone.Name.BeforeExtra, gone.Name.AfterExtra, gone.Value.BeforeExtra, gone.Value.AfterExtra)
	if trimmed := bytes.TrimRight(comments, blank); len(trimmed) == 0 || bytes.IndexAny(*next, "\r\n") == 0 {
		comments = trimmed
	}
	*next = slices.Concat(comments, *next)
	object.Members = slices.Delete(object.Members, i, i+1)
}

// indentOf is what stands before the last member on its line, if that is only blank.
func indentOf(object *hujson.Object) string {
	if len(object.Members) == 0 {
		return ""
	}
	before := string(object.Members[len(object.Members)-1].Name.BeforeExtra)
	start := strings.LastIndexByte(before, '\n') + 1
	if start == 0 || strings.Trim(before[start:], blank) != "" {
		return ""
	}
	return before[start:]
}

// literal spells a value as JSON, which for a string or an integer is TOML too.
func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // The values are plain data.
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\x7f", `\u007f`)
}

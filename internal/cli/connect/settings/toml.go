package settings

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML takes edits whose keys need no quotes.
var TOML = Format{Comment: "# ", edit: editTOML}

func editTOML(text []byte, newline string, e Edit) ([]byte, error) {
	if err := checkTOML(text); err != nil {
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	edited := scanTOML(text, newline).edit(e)
	if checkTOML(edited) != nil {
		return nil, fmt.Errorf("%s cannot be set, because it or a key above it holds another kind of value", strings.Join(e.Path, "."))
	}
	return edited, nil
}

func checkTOML(text []byte) error {
	err := toml.Unmarshal(text, new(map[string]any))
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(at.Error(), "toml: "))
	}
	return err
}

// tomlFile records where the tables and pairs of a valid file are, as offsets.
type tomlFile struct {
	text    []byte
	newline string
	tables  []*tomlTable
	pairs   []tomlPair
}

type tomlTable struct {
	path   []string
	inline bool
	// end is the offset at which another pair goes.
	end int
}

type tomlPair struct {
	path              []string
	table             *tomlTable
	start, value, end int
}

func scanTOML(text []byte, newline string) *tomlFile {
	table := &tomlTable{end: len(text)}
	f := &tomlFile{text: text, newline: newline, tables: []*tomlTable{table}}
	var parser unstable.Parser
	parser.Reset(text)
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			table.end = f.lineEnd(f.addPair(table, node))
			continue
		}
		path, end := keyOf(node)
		// In a file with no top-level pair, the first goes above the comments of the first table.
		if len(f.tables) == 1 && len(f.pairs) == 0 {
			table.end = 0
			if gap := bytes.LastIndex(text[:end], []byte(newline+newline)); gap >= 0 {
				table.end = gap + len(newline)
			}
		}
		table = &tomlTable{path: path, end: f.lineEnd(end)}
		if node.Kind == unstable.ArrayTable {
			table.path = append(table.path, "") // No edit has an empty key, so none leads into an array.
		}
		f.tables = append(f.tables, table)
	}
	return f
}

// addPair records a pair and those of its inline table, and returns the offset at which it ends.
func (f *tomlFile) addPair(table *tomlTable, node *unstable.Node) (end int) {
	key, keyEnd := keyOf(node)
	pair := tomlPair{path: slices.Concat(table.path, key), table: table, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
	pair.value = len(f.text) - len(bytes.TrimLeft(f.text[keyEnd:], " \t="))
	f.pairs = append(f.pairs, pair)
	if value := node.Value(); value.Kind == unstable.InlineTable {
		inner := &tomlTable{path: pair.path, inline: true, end: pair.value + 1}
		f.tables = append(f.tables, inner)
		for children := value.Children(); children.Next(); {
			inner.end = f.addPair(inner, children.Node())
		}
	}
	return pair.end
}

func keyOf(node *unstable.Node) (path []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		path = append(path, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return path, end
}

func (f *tomlFile) lineEnd(from int) int {
	if n := bytes.IndexByte(f.text[from:], '\n'); n >= 0 {
		return from + n + 1
	}
	return len(f.text)
}

func (f *tomlFile) edit(e Edit) []byte {
	at := slices.IndexFunc(f.pairs, func(p tomlPair) bool { return slices.Equal(p.path, e.Path) })
	switch {
	case at >= 0 && e.Value != nil:
		return f.splice(f.pairs[at].value, f.pairs[at].end, literal(e.Value))
	case at >= 0:
		return f.remove(f.pairs[at])
	case e.Value != nil:
		return f.add(e)
	}
	return f.text
}

// add puts a pair where its table is defined: under a header, inline or by dotted keys. A new table gets a header.
func (f *tomlFile) add(e Edit) []byte {
	parent := e.Path[:len(e.Path)-1]
	table := f.tables[0]
	for _, t := range f.tables {
		if len(t.path) > len(table.path) && within(parent, t.path) {
			table = t
		}
	}
	pair := func(depth int) string { return strings.Join(e.Path[depth:], ".") + " = " + literal(e.Value) }
	inTable := func(p tomlPair) bool { return p.table == table }
	dotted := slices.ContainsFunc(f.pairs, func(p tomlPair) bool { return inTable(p) && within(p.path, parent) })
	switch {
	case table.inline && slices.ContainsFunc(f.pairs, inTable):
		return f.splice(table.end, table.end, ", "+pair(len(table.path)))
	case table.inline:
		return f.splice(table.end, table.end, pair(len(table.path)))
	case dotted || len(table.path) == len(parent):
		return f.insertLines(table.end, pair(len(table.path)))
	}
	return f.insertLines(len(f.text), "", "["+strings.Join(parent, ".")+"]", pair(len(parent)))
}

// remove takes a pair out, and keeps a comment on its line.
func (f *tomlFile) remove(p tomlPair) []byte {
	before := bytes.TrimRight(f.text[:p.start], " \t")
	after := bytes.TrimLeft(f.text[p.end:], " \t")
	if !p.table.inline {
		return slices.Concat(before, bytes.TrimPrefix(after, []byte(f.newline)))
	}
	if rest, ok := bytes.CutPrefix(after, []byte(",")); ok {
		return slices.Concat(before, rest)
	}
	return slices.Concat(bytes.TrimSuffix(before, []byte(",")), f.text[p.end:])
}

func (f *tomlFile) insertLines(at int, lines ...string) []byte {
	if at > 0 && f.text[at-1] != '\n' {
		lines = slices.Insert(lines, 0, "")
	}
	return f.splice(at, at, strings.Join(lines, f.newline)+f.newline)
}

func (f *tomlFile) splice(start, end int, with string) []byte {
	return slices.Concat(f.text[:start], []byte(with), f.text[end:])
}

// within reports whether path is that of table, or of something inside it.
func within(path, table []string) bool {
	return len(path) >= len(table) && slices.Equal(path[:len(table)], table)
}

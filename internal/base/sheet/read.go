// Package sheet reads tables as spreadsheets save them, and writes tables that are safe to open in one.
package sheet

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"launchpad/internal/base/problem"
)

// Row is one row of a table. Its cells are trimmed, and found by their column's name in snake case.
type Row struct {
	Line  int
	Cells map[string]string
}

// Text decodes a file: as its byte order mark says, or else as UTF-8.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // The decoder replaces bad bytes, and does not fail.
	return text
}

var notWord = regexp.MustCompile(`[^\pL\pN]+`)

// Names turns headings into snake case.
func Names(cells []string) (names []string) {
	for _, cell := range cells {
		names = append(names, strings.Trim(notWord.ReplaceAllString(strings.ToLower(cell), "_"), "_"))
	}
	return names
}

// Rows reads the rows below the header. Its errors name field.
func (t *Table) Rows(field string) (rows []Row, err error) {
	header := Names(t.Header)
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return nil, problem.Invalid(field, "has two columns named %s", name)
		}
	}
	for record, err := range t.Records(field) {
		if err != nil {
			return nil, err
		}
		row := Row{record.Line, map[string]string{}}
		for i, cell := range record.Cells {
			cell = strings.TrimSpace(cell)
			if cell == "" {
				continue
			}
			if i >= len(header) {
				return nil, problem.Invalid(field, "line %d has more cells than the header; put quotes around a value that has %q in it", row.Line, t.reader.Comma)
			}
			row.Cells[header[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Package sheet reads tables as spreadsheets save them, and writes tables that are safe to open in one.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"launchpad/internal/problem"
)

// Row is one row of a table. Its cells are trimmed, and found by their column's name in snake case.
type Row struct {
	Line  int
	Cells map[string]string
}

// headerWithin is how many rows a title may take up.
const headerWithin = 20

// Text decodes a file: as its byte order mark says, or else as UTF-8.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes are replaced
	return text
}

// Read returns the rows below the first one that has all the required columns.
// Cells may be separated by commas, semicolons, tabs or bars. Its errors name field.
func Read(field string, text []byte, required ...string) ([]Row, error) {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for _, separator := range ",;\t|" {
		r := csv.NewReader(bytes.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
		for range headerWithin {
			cells, _ := r.Read() // a title need not be well formed
			header := names(cells)
			if !slices.ContainsFunc(required, func(name string) bool { return !slices.Contains(header, name) }) {
				return readRows(field, r, header)
			}
		}
	}
	return nil, problem.Invalid(field, "has no header row with the columns %s", strings.Join(required, ", "))
}

var notWord = regexp.MustCompile(`[^\pL\pN]+`)

func names(cells []string) (names []string) {
	for _, cell := range cells {
		names = append(names, strings.Trim(notWord.ReplaceAllString(strings.ToLower(cell), "_"), "_"))
	}
	return names
}

func readRows(field string, r *csv.Reader, header []string) (rows []Row, err error) {
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return nil, problem.Invalid(field, "has two columns named %s", name)
		}
	}
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, problem.Invalid(field, "%v", err)
		}
		row := Row{Cells: map[string]string{}}
		row.Line, _ = r.FieldPos(0)
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); cell != "" && i >= len(header) {
				return nil, problem.Invalid(field, "line %d has more cells than the header; put quotes around a value that has %q in it", row.Line, r.Comma)
			} else if cell != "" {
				row.Cells[header[i]] = cell
			}
		}
		if len(row.Cells) > 0 && !slices.Equal(names(cells), header) {
			rows = append(rows, row)
		}
	}
}

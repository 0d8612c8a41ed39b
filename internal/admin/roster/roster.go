// Package roster reads a list of new clients from a CSV file, as spreadsheets save it.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
	"launchpad/quota"
)

// These are the bounds of a file.
const (
	MaxBytes = 2 << 20
	MaxRows  = 10_000
)

// Field is the name of the input that a problem with the file is reported on.
const Field = "file"

// Roster is a file's contents.
type Roster struct {
	Rows []Row
	// Ignored lists the headings that an import does not use.
	Ignored []string
}

// Row is one client. The rest of it means little if it has an Err.
type Row struct {
	Line int
	access.NewClient
	Limits []quota.Limit
	Err    error
}

// Read fails if the file as a whole cannot be used. A fault in one row is that row's Err.
func Read(data []byte) (*Roster, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	table := sheet.Find(text, headerScore)
	if table == nil {
		return nil, problem.Invalid(Field, "the file has no header row with a column called name, client or email")
	}
	columns, ignored, err := readHeader(table.Header)
	if err != nil {
		return nil, err
	}
	roster := &Roster{Ignored: ignored}
	for record, err := range table.Records(Field) {
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(record.Cells, filled) {
			continue
		}
		if len(roster.Rows) == MaxRows {
			return nil, problem.Invalid(Field, "the file has more than %d clients; split it", MaxRows)
		}
		row := Row{Line: record.Line}
		row.Err = row.read(columns, record.Cells)
		roster.Rows = append(roster.Rows, row)
	}
	if len(roster.Rows) == 0 {
		return nil, problem.Invalid(Field, "the file has no rows under its header")
	}
	return roster, nil
}

var totalRow = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum)[:.]?$`)

func filled(cell string) bool { return names.Tidy(cell) != "" }

func decode(data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, problem.Invalid(Field, "the file is over %d MB; split it", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return nil, problem.Invalid(Field, `the file is not UTF-8 text; save it as "CSV UTF-8"`)
	}
	return data, nil
}

func (r *Row) read(columns []column, cells []string) (err error) {
	for i, cell := range cells {
		switch {
		case !filled(cell):
		case i >= len(columns):
			return errors.New("it has more cells than the header; put a cell that holds the separator in quotes")
		case columns[i].read != nil:
			if p, ok := errors.AsType[*problem.Error](columns[i].read(r, names.Tidy(cell))); ok && err == nil {
				err = fmt.Errorf("%s: %s", columns[i].heading, p.Message)
			}
		}
	}
	if r.Name == "" && !slices.ContainsFunc(columns, func(c column) bool { return c.means == "name" }) {
		r.Name = r.Key.User
	}
	if totalRow.MatchString(r.Name) {
		return errors.New("it looks like a total, not a client; remove it")
	}
	return cmp.Or(err, r.Clean())
}

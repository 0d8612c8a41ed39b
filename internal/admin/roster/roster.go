// Package roster reads a list of new clients from a CSV file, as spreadsheets save it.
package roster

import (
	"bytes"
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
	// HasWeights tells a row's weight of 1 from one that the file does not give.
	HasWeights bool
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
	var records []sheet.Record
	for record, err := range table.Records(Field) {
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(record.Cells, filled) {
			continue
		}
		if len(records) == MaxRows {
			return nil, problem.Invalid(Field, "the file has more than %d clients; split it", MaxRows)
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, problem.Invalid(Field, "the file has no rows under its header")
	}
	roster := &Roster{Ignored: ignored}
	roster.HasWeights = slices.ContainsFunc(columns, func(c column) bool { return c.means == "weight" })
	style := numberStyleOf(table, columns, records)
	for _, record := range records {
		row := Row{Line: record.Line}
		row.Err = row.read(columns, style, record.Cells)
		roster.Rows = append(roster.Rows, row)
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
	if err != nil || slices.Contains(data, 0) {
		return nil, problem.Invalid(Field, `the file is not text; save it as "CSV UTF-8"`)
	}
	// Excel's plain CSV is in the code page of the computer that saved it. A wrong guess at that would misspell names, which cannot be changed.
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, problem.Invalid(Field, `line %d (%.60q) has a letter that is not in UTF-8, and the file does not say which it is; `+
				`in Excel, choose Save As and the type "CSV UTF-8"`, i+1, bytes.ToValidUTF8(bytes.TrimSpace(line), []byte("?")))
		}
	}
	return data, nil
}

func (r *Row) read(columns []column, style numberStyle, cells []string) (err error) {
	for i, cell := range cells {
		switch {
		case !filled(cell):
		case i >= len(columns):
			return errors.New("it has more cells than the header; put a cell that holds the separator in quotes")
		case columns[i].read != nil:
			err = cmp.Or(err, r.readCell(columns[i], style, names.Tidy(cell)))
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

// readCell's error starts with the column's heading.
func (r *Row) readCell(c column, style numberStyle, cell string) (err error) {
	if c.dimension != "" {
		cell, err = style.clarify(c.dimension, cell)
		if err != nil {
			return fmt.Errorf("%s: %w", c.heading, err)
		}
	}
	if p, ok := errors.AsType[*problem.Error](c.read(r, cell)); ok {
		return fmt.Errorf("%s: %s", c.heading, p.Message)
	}
	return nil
}

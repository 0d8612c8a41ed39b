// Package roster reads a list of new clients from a CSV file, as spreadsheets save it.
package roster

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"launchpad/internal/access"
	"launchpad/internal/names"
	"launchpad/internal/problem"
	"launchpad/quota"
)

// The bounds of a file.
const (
	MaxBytes = 2 << 20
	MaxRows  = 10_000
	// headerWithin is how many rows of titles and notes may stand above the header.
	headerWithin = 20
)

// Field is the name of the input that a problem with the file is reported on.
const Field = "file"

// Roster is a file's contents.
type Roster struct {
	Rows    []Row
	Ignored []string // the headings that mean nothing to us
}

// Row is one client. The rest of it means little if it has an Err.
type Row struct {
	Line int
	access.Entrant
	Limits []quota.Limit
	Err    error
}

// Read fails if the file as a whole cannot be used. A fault in one row is that row's Err.
func Read(data []byte) (*Roster, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	reader, header := findHeader(text)
	if reader == nil {
		return nil, problem.Invalid(Field, "the file has no header row with a column called name, client or email")
	}
	columns, ignored, err := readHeader(header)
	if err != nil {
		return nil, err
	}
	roster := &Roster{Ignored: ignored}
	reader.LazyQuotes = false // a quote left open would swallow the rows after it
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, problem.Invalid(Field, "line %d has a stray or unclosed quote; put such a cell in quotes, and double the quotes inside it", bad.StartLine)
		}
		if !slices.ContainsFunc(cells, filled) || slices.Equal(cells, header) || slices.Equal(cells, []string{"```"}) {
			continue
		}
		if len(roster.Rows) == MaxRows {
			return nil, problem.Invalid(Field, "the file has more than %d clients; split it", MaxRows)
		}
		row := Row{}
		row.Line, _ = reader.FieldPos(0)
		row.Err = row.read(columns, cells)
		roster.Rows = append(roster.Rows, row)
	}
	if len(roster.Rows) == 0 {
		return nil, problem.Invalid(Field, "the file has no rows under its header")
	}
	return roster, nil
}

var totalRow = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum)[:.]?$`)

func filled(cell string) bool { return names.Tidy(cell) != "" }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decode(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", problem.Invalid(Field, "the file is over %d MB; split it", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return "", problem.Invalid(Field, `the file is not UTF-8 text; save it as "CSV UTF-8"`)
	}
	return lineEnds.Replace(string(data)), nil
}

// findHeader returns the row, under any separator, that has a name column and the most headings that we know.
func findHeader(text string) (after *csv.Reader, header []string) {
	open := func(separator rune) *csv.Reader {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
		return r
	}
	best := 0
	for _, separator := range ",;\t|" {
		r := open(separator)
		for n := range headerWithin {
			cells, err := r.Read()
			if err != nil {
				break
			}
			if known := headerScore(cells); known > best {
				best, header, after = known, cells, open(separator)
				for range n + 1 {
					_, _ = after.Read() // r has read the same
				}
			}
		}
	}
	return after, header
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

package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"launchpad/internal/base/problem"
)

// headerWithin is how many rows of titles and notes may stand above the header.
const headerWithin = 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A Table is a header and the rows below it.
type Table struct {
	Header []string
	reader *csv.Reader
}

// Record is a row's cells, as they were written.
type Record struct {
	Line  int
	Cells []string
}

// Find takes as the header the first row with the best score, with commas,
// semicolons, tabs or bars between its cells. It returns nil if none scores above 0.
func Find(text []byte, score func(cells []string) int) (found *Table) {
	text = []byte(lineEnds.Replace(string(text)))
	best := 0
	for _, lazy := range []bool{false, true} { // a stray quote may be in a title, or in a heading
		for _, separator := range ",;\t|" {
			open := func() *csv.Reader {
				r := csv.NewReader(bytes.NewReader(text))
				r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, lazy, separator != '\t'
				return r
			}
			r := open()
			for n := range headerWithin {
				if cells, err := r.Read(); err == nil && score(cells) > best {
					best, found = score(cells), &Table{cells, open()}
					for range n + 1 {
						_, _ = found.reader.Read() // r has read the same
					}
				}
			}
		}
	}
	return found
}

// Records yields the rows but for blank ones, repeats of the header and code fences. Its errors name field.
func (t *Table) Records(field string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		t.reader.LazyQuotes = false // a quote left open would swallow the rows after it
		for {
			cells, err := t.reader.Read()
			if errors.Is(err, io.EOF) {
				return
			} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(Record{}, problem.Invalid(field, "line %d has a stray or unclosed quote; put such a cell in quotes, and double the quotes inside it", bad.StartLine))
				return
			}
			if all := strings.TrimSpace(strings.Join(cells, "")); all == "" || all == "```" || slices.Equal(names(cells), names(t.Header)) {
				continue
			}
			if line, _ := t.reader.FieldPos(0); !yield(Record{line, cells}, nil) {
				return
			}
		}
	}
}

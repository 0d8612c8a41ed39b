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
	bestScore := 0
	// Lazy quotes are tried too, since a title or a heading may hold a stray quote.
	for _, lazyQuotes := range []bool{false, true} {
		for _, separator := range ",;\t|" {
			reader := newReader(text, separator, lazyQuotes)
			for row := range headerWithin {
				cells, err := reader.Read()
				if err != nil || score(cells) <= bestScore {
					continue
				}
				bestScore = score(cells)
				found = &Table{Header: cells, reader: newReader(text, separator, lazyQuotes)}
				found.skip(row + 1)
			}
		}
	}
	return found
}

func newReader(text []byte, separator rune, lazyQuotes bool) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = lazyQuotes
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// Separator is the character between the table's cells.
func (t *Table) Separator() rune { return t.reader.Comma }

// skip passes over rows, whether or not they are well formed.
func (t *Table) skip(rows int) {
	for range rows {
		_, _ = t.reader.Read()
	}
}

// Records yields the rows, except blank ones, repeats of the header and code fences. Its errors name field.
func (t *Table) Records(field string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		t.reader.LazyQuotes = false // A quote left open would swallow the rows after it.
		for {
			cells, err := t.reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(Record{}, problem.Invalid(field, "line %d has a stray or unclosed quote; put such a cell in quotes, and double the quotes inside it", bad.StartLine))
				return
			}
			joined := strings.TrimSpace(strings.Join(cells, ""))
			if joined == "" || joined == "```" || slices.Equal(Names(cells), Names(t.Header)) {
				continue
			}
			line, _ := t.reader.FieldPos(0)
			if !yield(Record{Line: line, Cells: cells}, nil) {
				return
			}
		}
	}
}

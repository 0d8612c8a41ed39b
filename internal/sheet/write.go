package sheet

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/problem"
)

// Format is a way to write a table.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// ParseFormat reads a format's name. "" is CSV. Its error names field.
func ParseFormat(field, name string) (Format, error) {
	switch strings.ToLower(name) {
	case "", "csv":
		return CSV, nil
	case "jsonl", "ndjson":
		return JSONLines, nil
	}
	return "", problem.Invalid(field, "%q is not csv or jsonl", name)
}

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/x-ndjson"
}

// A Writer streams a table. A row is a call for each cell, and then End or
// Header. Every row must have the same names in the same order.
type Writer struct {
	out   *bufio.Writer
	csv   *csv.Writer // nil for JSON Lines
	names []string
	cells []string
}

// NewWriter returns a writer. Flush it at the end.
func NewWriter(w io.Writer, format Format) *Writer {
	s := &Writer{out: bufio.NewWriterSize(w, 64<<10)}
	if format == CSV {
		s.csv = csv.NewWriter(s.out)
	}
	return s
}

func (w *Writer) add(name, cell string) {
	w.names, w.cells = append(w.names, name), append(w.cells, cell)
}

// Text adds a cell that stays text: in CSV, one that a spreadsheet would run as a formula gets an apostrophe first.
func (w *Writer) Text(name, text string) {
	if w.csv == nil {
		quoted, _ := json.Marshal(text) // a string cannot fail
		text = string(quoted)
	} else if start := strings.TrimSpace(text); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start)[0]) {
		text = "'" + text
	}
	w.add(name, text)
}

// Count adds a whole number.
func (w *Writer) Count(name string, n int64) { w.add(name, strconv.FormatInt(n, 10)) }

// Measure adds a number that is not money.
func (w *Writer) Measure(name string, x float64) { w.add(name, strconv.FormatFloat(x, 'f', -1, 64)) }

// Flag adds true or false.
func (w *Writer) Flag(name string, is bool) { w.add(name, strconv.FormatBool(is)) }

// Money adds an amount with all its digits: in JSON, as a string. nil is an empty cell, or null.
func (w *Writer) Money(name string, amount *decimal.Decimal) {
	switch {
	case amount != nil && w.csv != nil:
		w.add(name, amount.String())
	case amount != nil:
		w.add(name, `"`+amount.String()+`"`)
	default:
		w.Blank(name)
	}
}

// Blank adds an empty cell, or null.
func (w *Writer) Blank(name string) {
	if w.csv != nil {
		w.add(name, "")
	} else {
		w.add(name, "null")
	}
}

// Header drops the row's cells, and writes their names if the format has a header.
func (w *Writer) Header() error {
	if w.csv == nil {
		w.reset()
		return nil
	}
	copy(w.cells, w.names)
	return w.End()
}

// End writes the row.
func (w *Writer) End() error {
	defer w.reset()
	if w.csv != nil {
		return w.csv.Write(w.cells)
	}
	line, opening := w.out.AvailableBuffer(), `{"`
	for i, name := range w.names {
		line, opening = append(append(append(append(line, opening...), name...), `":`...), w.cells[i]...), `,"`
	}
	_, err := w.out.Write(append(line, "}\n"...))
	return err
}

func (w *Writer) reset() { w.names, w.cells = w.names[:0], w.cells[:0] }

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	if w.csv != nil {
		w.csv.Flush()
	}
	return w.out.Flush()
}

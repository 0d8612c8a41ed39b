package sheet

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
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
	out *bufio.Writer
	// csv is false for JSON Lines.
	csv   bool
	names []string
	line  []byte
}

// NewWriter returns a writer. Flush it at the end.
func NewWriter(w io.Writer, format Format) *Writer {
	return &Writer{out: bufio.NewWriterSize(w, 64<<10), csv: format == CSV}
}

// cell returns the line, ready for a cell's value.
func (w *Writer) cell(name string) []byte {
	if len(w.names) > 0 {
		w.line = append(w.line, ',')
	} else if !w.csv {
		w.line = append(w.line, '{')
	}
	w.names = append(w.names, name)
	if w.csv {
		return w.line
	}
	line := append(w.line, '"')
	line = append(line, name...)
	return append(line, `":`...)
}

// Text adds a cell that stays text: in CSV, one that a spreadsheet would run as a formula gets an apostrophe first.
func (w *Writer) Text(name, text string) {
	if !w.csv {
		quoted, _ := json.Marshal(text) // Encoding a string cannot fail.
		w.line = append(w.cell(name), quoted...)
		return
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	if first != utf8.RuneError && strings.ContainsRune("=+-@＝＋－＠", first) {
		text = "'" + text
	}
	// encoding/csv would leave semicolons and tabs bare, at which a spreadsheet may also start a cell.
	if strings.ContainsAny(text, ",;\t\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.line = append(w.cell(name), text...)
}

// Count adds a whole number.
func (w *Writer) Count(name string, n int64) { w.line = strconv.AppendInt(w.cell(name), n, 10) }

// Measure adds a number that is not money.
func (w *Writer) Measure(name string, x float64) {
	w.line = strconv.AppendFloat(w.cell(name), x, 'f', -1, 64)
}

// Flag adds true or false.
func (w *Writer) Flag(name string, is bool) { w.line = strconv.AppendBool(w.cell(name), is) }

// Money adds an amount with all its digits: in JSON, as a string. nil is an empty cell, or null.
func (w *Writer) Money(name string, amount *decimal.Decimal) {
	switch {
	case amount != nil && w.csv:
		w.line = append(w.cell(name), amount.String()...)
	case amount != nil:
		w.line = append(w.cell(name), '"')
		w.line = append(w.line, amount.String()...)
		w.line = append(w.line, '"')
	default:
		w.Blank(name)
	}
}

// Blank adds an empty cell, or null.
func (w *Writer) Blank(name string) {
	w.line = w.cell(name)
	if !w.csv {
		w.line = append(w.line, "null"...)
	}
}

// Header drops the row's cells, and writes their names if the format has a header.
func (w *Writer) Header() error {
	if !w.csv {
		w.reset()
		return nil
	}
	w.line = append(w.line[:0], strings.Join(w.names, ",")...)
	return w.End()
}

// End writes the row.
func (w *Writer) End() error {
	defer w.reset()
	if !w.csv {
		w.line = append(w.line, '}')
	}
	w.line = append(w.line, '\n')
	_, err := w.out.Write(w.line)
	return err
}

func (w *Writer) reset() {
	w.names = w.names[:0]
	w.line = w.line[:0]
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

package sheet

import (
	"bufio"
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
	csv   bool // or else JSON Lines
	names []string
	cells []string
}

// NewWriter returns a writer. Flush it at the end.
func NewWriter(w io.Writer, format Format) *Writer {
	return &Writer{out: bufio.NewWriterSize(w, 64<<10), csv: format == CSV}
}

func (w *Writer) add(name, cell string) {
	w.names, w.cells = append(w.names, name), append(w.cells, cell)
}

// Text adds a cell that stays text: in CSV, one that a spreadsheet would run as a formula gets an apostrophe first.
func (w *Writer) Text(name, text string) {
	if !w.csv {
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
	case amount != nil && w.csv:
		w.add(name, amount.String())
	case amount != nil:
		w.add(name, `"`+amount.String()+`"`)
	default:
		w.Blank(name)
	}
}

// Blank adds an empty cell, or null.
func (w *Writer) Blank(name string) {
	if w.csv {
		w.add(name, "")
	} else {
		w.add(name, "null")
	}
}

// Header drops the row's cells, and writes their names if the format has a header.
func (w *Writer) Header() error {
	if !w.csv {
		w.reset()
		return nil
	}
	copy(w.cells, w.names)
	return w.End()
}

// End writes the row.
func (w *Writer) End() error {
	defer w.reset()
	if w.csv {
		for i, cell := range w.cells {
			// encoding/csv would leave semicolons and tabs bare, at which a spreadsheet may also start a cell.
			if strings.ContainsAny(cell, ",;\t\"\r\n") {
				w.cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		_, err := w.out.WriteString(strings.Join(w.cells, ",") + "\n")
		return err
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
func (w *Writer) Flush() error { return w.out.Flush() }

// Package sse reads and frames server-sent events.
package sse

import (
	"bytes"
	"fmt"
)

// MaxEvent is the most bytes of one event that a Reader holds.
const MaxEvent = 32 << 20

// maxIdleBuffer is the largest buffer that a Reader keeps from one event to the next.
const maxIdleBuffer = 64 << 10

// ErrTooLarge is the error for an event past MaxEvent.
var ErrTooLarge = fmt.Errorf("an event is larger than %d MiB", MaxEvent>>20)

// Handler takes one event's data, which is valid until it returns. failure is
// true if the stream marked the event as an error.
type Handler func(data []byte, failure bool) error

// Reader splits a stream into events. The zero Reader is ready.
type Reader struct {
	// partialLine is the start of a line whose end has not come.
	partialLine []byte
	// afterCR is true if the last line ended in a carriage return, which a line feed may follow.
	afterCR bool

	// data is the event so far. It lies in buffer, unless it is borrowed.
	data   []byte
	buffer []byte
	// borrowed is true while data points into memory that will change.
	borrowed bool
	failure  bool
}

// Feed reads the next bytes of the stream, which may be split anywhere, and
// does not retain them. An event that lies within p is not copied.
func (r *Reader) Feed(p []byte, handle Handler) error {
	// lineFeed is the offset of the next line feed in p. It is kept from line to
	// line, so that lines which end in carriage returns do not search p again.
	lineFeed := -1
	for len(p) > 0 {
		if lineFeed < 0 {
			lineFeed = indexOrEnd(p, '\n')
		}
		end := indexOrEnd(p[:lineFeed], '\r')
		if len(r.partialLine)+len(r.data)+end > MaxEvent {
			return ErrTooLarge
		}
		if end == len(p) {
			r.ownData()
			r.partialLine = append(r.partialLine, p...)
			r.afterCR = false
			break
		}
		if endsCRLF := r.afterCR && lineFeed == 0; !endsCRLF {
			if err := r.endLine(p[:end], handle); err != nil {
				return err
			}
		}
		r.afterCR = p[end] == '\r'
		p = p[end+1:]
		lineFeed -= end + 1
	}
	r.ownData()
	return nil
}

func indexOrEnd(p []byte, c byte) int {
	if i := bytes.IndexByte(p, c); i >= 0 {
		return i
	}
	return len(p)
}

// Flush hands over a last event that no blank line closed.
func (r *Reader) Flush(handle Handler) error { return r.Feed([]byte("\n\n\n"), handle) }

func (r *Reader) endLine(line []byte, handle Handler) error {
	if len(r.partialLine) > 0 {
		line = append(r.partialLine, line...)
		r.partialLine = emptied(line)
	}
	if len(line) == 0 {
		return r.endEvent(handle)
	}
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		r.failure = string(value) == "error"
	case "error": // This field is llama.cpp's own.
		r.failure = true
		r.addData(value)
	case "data", "\ufeffdata":
		r.addData(value)
	}
	return nil
}

func (r *Reader) addData(value []byte) {
	if len(r.data) == 0 {
		r.data = value
		r.borrowed = true
		return
	}
	r.ownData()
	r.buffer = append(r.buffer, '\n')
	r.buffer = append(r.buffer, value...)
	r.data = r.buffer
}

func (r *Reader) endEvent(handle Handler) error {
	data, failure := r.data, r.failure
	r.data = nil
	r.buffer = emptied(r.buffer)
	r.borrowed = false
	r.failure = false
	if len(data) == 0 {
		return nil
	}
	return handle(data, failure)
}

// ownData copies borrowed data into the Reader's own buffer.
func (r *Reader) ownData() {
	if r.borrowed {
		r.buffer = append(r.buffer[:0], r.data...)
		r.data = r.buffer
		r.borrowed = false
	}
}

// emptied returns a buffer for reuse, or nil if it is too large to keep.
func emptied(buffer []byte) []byte {
	if cap(buffer) > maxIdleBuffer {
		return nil
	}
	return buffer[:0]
}

// Open starts a named event whose data is an object of that type. The caller
// appends its other members, each after a comma, and then calls Close.
func Open(dst []byte, name string) []byte {
	dst = append(dst, "event: "...)
	dst = append(dst, name...)
	dst = append(dst, "\ndata: {\"type\":\""...)
	dst = append(dst, name...)
	return append(dst, '"')
}

// Close ends an event's object, and the event.
func Close(dst []byte) []byte { return append(dst, "}\n\n"...) }

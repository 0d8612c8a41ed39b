// Package sse reads and frames server-sent events.
package sse

import (
	"bytes"
	"fmt"
)

// MaxEvent is the most bytes of one event that a Reader holds.
const MaxEvent = 32 << 20

// ErrTooLarge is the error for an event past MaxEvent.
var ErrTooLarge = fmt.Errorf("an event is larger than %d MiB", MaxEvent>>20)

// Handler takes one event's data, which is valid until it returns. Failure says
// that the stream marked the event as an error.
type Handler func(data []byte, failure bool) error

// Reader splits a stream into events. The zero Reader is ready.
type Reader struct {
	line     []byte // the start of a line whose end has not come
	data     []byte // the event so far
	held     []byte // memory for data
	borrowed bool   // data points into memory that will change
	failure  bool
	afterCR  bool
}

// Feed reads the next bytes of the stream, which may be split anywhere, and
// does not retain them. An event that lies within p is not copied.
func (r *Reader) Feed(p []byte, handle Handler) error {
	for lf := -1; len(p) > 0; {
		if lf < 0 {
			if lf = bytes.IndexByte(p, '\n'); lf < 0 {
				lf = len(p)
			}
		}
		end := lf
		if cr := bytes.IndexByte(p[:lf], '\r'); cr >= 0 {
			end = cr
		}
		if len(r.line)+len(r.data)+end > MaxEvent {
			return ErrTooLarge
		}
		if end == len(p) {
			r.own()
			r.line, r.afterCR = append(r.line, p...), false
			break
		}
		if !r.afterCR || lf > 0 {
			if err := r.endLine(p[:end], handle); err != nil {
				return err
			}
		}
		r.afterCR, p, lf = p[end] == '\r', p[end+1:], lf-end-1
	}
	r.own()
	return nil
}

// Flush hands over a last event that no blank line closed.
func (r *Reader) Flush(handle Handler) error { return r.Feed([]byte("\n\n\n"), handle) }

func (r *Reader) endLine(line []byte, handle Handler) error {
	if len(r.line) > 0 {
		r.line = append(r.line, line...)
		line, r.line = r.line, r.line[:0]
	}
	if len(line) == 0 {
		data, failure := r.data, r.failure
		r.data, r.borrowed, r.failure = nil, false, false
		if len(data) == 0 {
			return nil
		}
		return handle(data, failure)
	}
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		r.failure = string(value) == "error"
	case "error": // llama.cpp's own field
		r.failure = true
		fallthrough
	case "data", "\ufeffdata":
		if len(r.data) == 0 {
			r.data, r.borrowed = value, true
		} else {
			r.own()
			r.held = append(append(r.held, '\n'), value...)
			r.data = r.held
		}
	}
	return nil
}

func (r *Reader) own() {
	if r.borrowed {
		r.held = append(r.held[:0], r.data...)
		r.data, r.borrowed = r.held, false
	}
}

// Open starts a named event whose data is an object of that type. The caller
// appends its other members, each after a comma, and then calls Close.
func Open(dst []byte, name string) []byte {
	dst = append(append(dst, "event: "...), name...)
	return append(append(append(dst, "\ndata: {\"type\":\""...), name...), '"')
}

// Close ends an event's object, and the event.
func Close(dst []byte) []byte { return append(dst, "}\n\n"...) }

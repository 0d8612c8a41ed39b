// Package flow reads an answer whose stream is typed events about one block at
// a time, as those of Messages and Responses are.
package flow

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// Grammar is the part of a Reader that knows a dialect. It calls the Reader's other methods.
type Grammar interface {
	// Event reads one event of a stream.
	Event(v span.Value) error
	// Answer reads an answer that was not streamed.
	Answer(v span.Value) error
	// CloseAtCap sends the events that the dialect needs to end an answer early.
	CloseAtCap()
}

// Reader implements dialect.Reader.
type Reader struct {
	Grammar Grammar
	Writer  dialect.Writer
	Issuer  string // of its seals

	// These are for the Grammar to set.
	dialect.Reports
	Counts dialect.Usage
	Stop   dialect.Stop
	Unseen int64 // an estimate of the tokens of reasoning that was not shown
	Over   bool  // the whole answer has come

	events  sse.Reader
	event   dialect.Event
	dst     []byte // during a call
	started bool
	size    int64 // of the content so far
	// textChunks counts the pieces of text. Those of a call's arguments may be smaller than a token.
	textChunks int64

	called, calling bool
	arguments       []byte // of the open call
}

// Started implements dialect.Reader.
func (r *Reader) Started() bool { return r.started }

// Done implements dialect.Reader.
func (r *Reader) Done() bool { return r.Over }

// Usage implements dialect.Reader.
func (r *Reader) Usage() dialect.Usage { return r.Counts.Sound() }

// Generated implements dialect.Reader.
func (r *Reader) Generated() int64 { return r.Unseen + (r.size+3)/4 }

// LeastOutput implements dialect.Reader.
func (r *Reader) LeastOutput() int64 { return dialect.LeastTokens(r.textChunks, r.size) }

// Cut implements dialect.Reader.
func (r *Reader) Cut(dst []byte) ([]byte, dialect.End) {
	r.dst = dst
	r.Grammar.CloseAtCap()
	r.endCall(true)
	r.Over = true
	r.Stop = dialect.Stop{Reason: dialect.HitCap}
	dst, _ = r.result(nil)
	return dst, dialect.End{Stop: r.Stop, Usage: r.Usage()}
}

// Feed implements dialect.Reader.
func (r *Reader) Feed(dst, data []byte) ([]byte, error) {
	r.dst = dst
	return r.result(r.events.Feed(data, r.Read))
}

// Whole implements dialect.Reader.
func (r *Reader) Whole(dst, body []byte) ([]byte, error) {
	r.dst = dst
	root, err := new(span.Doc).Parse(body)
	if root.Get("error").Set() {
		err = chat.ReadError(http.StatusOK, body)
	} else if err == nil {
		err = r.Grammar.Answer(root)
	}
	return r.result(err)
}

// Finish implements dialect.Reader.
func (r *Reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	r.dst = dst
	err := r.events.Flush(r.Read)
	if err == nil && !r.Over {
		err = failed("the engine's answer was cut short", nil)
	}
	if err == nil {
		r.endCall(r.Stop.Reason != dialect.Finished)
	}
	if r.Stop.Reason == dialect.Finished && r.called {
		r.Stop.Reason = dialect.CalledTools
	}
	dst, err = r.result(err)
	return dst, dialect.End{Stop: r.Stop, Usage: r.Usage()}, err
}

// Read reads the data of one event.
func (r *Reader) Read(data []byte, failure bool) error {
	if r.Over {
		return nil
	}
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(data)
	if failure || root.Get("type").Is("error") || root.Get("error").Set() {
		return chat.ReadError(http.StatusOK, data)
	} else if err != nil {
		return err
	}
	return r.Grammar.Event(root)
}

func (r *Reader) result(err error) ([]byte, error) {
	dst := r.dst
	r.dst = nil
	if _, ok := errors.AsType[*dialect.Error](err); !ok && err != nil {
		err = failed("the engine's answer could not be read", err)
	}
	return dst, err
}

func failed(message string, cause error) error {
	return &dialect.Error{Status: http.StatusBadGateway, Message: message, RetryAfter: 2 * time.Second, Cause: cause}
}

// Send gives the writer an event.
func (r *Reader) Send(e dialect.Event) {
	r.started, r.event = true, e
	r.dst = r.Writer.Event(r.dst, &r.event)
}

var reasoningField = span.Text("reasoning_content")

// Text sends a piece of text, of a refusal or of reasoning.
func (r *Reader) Text(kind dialect.EventKind, text span.Text) {
	if len(text) > 0 {
		r.endCall(false)
		r.size += int64(len(text))
		r.textChunks++
		r.Send(dialect.Event{Kind: kind, Name: reasoningField, Text: text})
	}
}

// Seal ends a piece of reasoning with the data that its issuer needs back, if there is any.
func (r *Reader) Seal(data span.Text) {
	if len(data) > 0 {
		r.endCall(false)
		r.Send(dialect.Event{Kind: dialect.Seal, Name: span.Text(r.Issuer), Text: data})
	}
}

// Call starts a call. It ends with whatever comes next, since only the end of the answer tells whether it was cut.
func (r *Reader) Call(id, name span.Text) {
	r.endCall(false)
	r.called, r.calling, r.arguments = true, true, r.arguments[:0]
	r.Send(dialect.Event{Kind: dialect.CallStart, ID: id, Name: name})
}

// Arguments sends a piece of the open call's arguments.
func (r *Reader) Arguments(text span.Text) {
	if r.calling && len(text) > 0 {
		r.size += int64(len(text))
		r.arguments = text.AppendDecoded(r.arguments)
		r.Send(dialect.Event{Kind: dialect.ArgumentsDelta, Text: text})
	}
}

func (r *Reader) endCall(cut bool) {
	if !r.calling {
		return
	}
	if !cut && len(bytes.TrimSpace(r.arguments)) == 0 {
		r.Arguments(span.Text("{}"))
	}
	e := dialect.Event{Kind: dialect.CallEnd, Arguments: r.arguments}
	if input, _ := new(span.Doc).Parse(r.arguments); cut {
		e.State = dialect.CallCut
	} else if input.Kind() != span.Object {
		e.State = dialect.CallMalformed
	}
	r.calling = false
	r.Send(e)
}

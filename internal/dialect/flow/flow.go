// Package flow reads an answer whose stream is typed events about one block at
// a time, as those of Messages and Responses are.
package flow

import (
	"bytes"
	"net/http"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// Decoder is the part of a Reader that knows a dialect. It calls the Reader's other methods.
type Decoder interface {
	// Event reads one event of a stream.
	Event(v span.Value) error
	// Answer reads an answer that was not streamed.
	Answer(v span.Value) error
	// CloseAtCap sends the events that the dialect needs to end an answer early.
	CloseAtCap()
}

// Reader implements dialect.Reader.
type Reader struct {
	Decoder Decoder
	Writer  dialect.Writer
	// Issuer names the provider in the answer's seals.
	Issuer string

	// The Decoder sets the fields from here to Complete.
	dialect.Reports
	Counts dialect.Usage
	Stop   dialect.Stop
	// HiddenReasoning estimates the tokens of the reasoning that was not shown.
	HiddenReasoning int64
	// Complete is true once the whole answer has come.
	Complete bool

	events sse.Reader
	joiner span.Joiner
	// event is the memory of the event that the writer is given.
	event dialect.Event
	// dst is the caller's buffer, during a call.
	dst     []byte
	started bool

	blocks       int
	contentBytes int64
	// textChunks counts the pieces of text. Those of a call's arguments may be smaller than a token.
	textChunks int64

	hasCalls bool
	inCall   bool
	// arguments are those of the open call, decoded.
	arguments []byte
}

// Started implements dialect.Reader.
func (r *Reader) Started() bool { return r.started }

// Done implements dialect.Reader.
func (r *Reader) Done() bool { return r.Complete }

// Usage implements dialect.Reader.
func (r *Reader) Usage() dialect.Usage { return r.Counts.Sound() }

// Generated implements dialect.Reader.
func (r *Reader) Generated() int64 { return r.HiddenReasoning + dialect.LikelyTokens(r.contentBytes) }

// LeastOutput implements dialect.Reader.
func (r *Reader) LeastOutput() int64 { return dialect.LeastTokens(r.textChunks, r.contentBytes) }

// Feed implements dialect.Reader.
func (r *Reader) Feed(dst, data []byte) ([]byte, error) {
	r.dst = dst
	err := r.events.Feed(data, r.Read)
	return r.takeOutput(), dialect.Unreadable(err)
}

// Whole implements dialect.Reader.
func (r *Reader) Whole(dst, body []byte) ([]byte, error) {
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(body)
	if err != nil {
		return dst, dialect.Unreadable(err)
	}
	if root.Get("error").Set() {
		return dst, chat.ReadError(http.StatusOK, body)
	}
	r.dst = dst
	err = r.Decoder.Answer(root)
	return r.takeOutput(), dialect.Unreadable(err)
}

// Finish implements dialect.Reader.
func (r *Reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	r.dst = dst
	err := r.events.Flush(r.Read)
	if err == nil && !r.Complete {
		err = dialect.CutShort()
	}
	if err == nil {
		r.endCall(r.Stop.Reason != dialect.Finished)
	}
	if r.Stop.Reason == dialect.Finished && r.hasCalls {
		r.Stop.Reason = dialect.CalledTools
	}
	end := dialect.End{Stop: r.Stop, Usage: r.Usage()}
	if r.joiner.Joined {
		end.Repairs.Add(repair.SplitCharacter)
	}
	return r.takeOutput(), end, dialect.Unreadable(err)
}

// Cut implements dialect.Reader.
func (r *Reader) Cut(dst []byte) ([]byte, dialect.End) {
	r.dst = dst
	r.Decoder.CloseAtCap()
	r.endCall(true)
	r.Complete = true
	r.Stop = dialect.Stop{Reason: dialect.HitCap}
	return r.takeOutput(), dialect.End{Stop: r.Stop, Usage: r.Usage()}
}

// takeOutput gives the caller its buffer back.
func (r *Reader) takeOutput() []byte {
	dst := r.dst
	r.dst = nil
	return dst
}

// Read reads the data of one event. It is an sse.Handler.
func (r *Reader) Read(data []byte, failure bool) error {
	if r.Complete {
		return nil
	}
	doc := span.Borrow()
	defer doc.Return()
	root, err := r.joiner.Parse(doc, data, "")
	if failure || root.Get("type").Is("error") || root.Get("error").Set() {
		return chat.ReadError(http.StatusOK, data)
	}
	if err != nil {
		return err
	}
	return r.Decoder.Event(root)
}

// AddBlock counts a block or an item of the answer, and fails if there are too many.
func (r *Reader) AddBlock() error {
	r.blocks++
	if r.blocks > dialect.MaxBlocks {
		return dialect.ErrTooManyBlocks
	}
	return nil
}

// Send gives the writer an event.
func (r *Reader) Send(e dialect.Event) {
	r.started = true
	r.event = e
	r.dst = r.Writer.Event(r.dst, &r.event)
	r.event = dialect.Event{} // Its spans would keep a whole event in memory.
}

var reasoningField = span.Text("reasoning_content")

// Text sends a piece of text, of a refusal or of reasoning.
func (r *Reader) Text(kind dialect.EventKind, text span.Text) {
	if len(text) == 0 {
		return
	}
	r.endCall(false)
	r.contentBytes += int64(len(text))
	r.textChunks++
	r.Send(dialect.Event{Kind: kind, Name: reasoningField, Text: text})
}

// Seal ends a piece of reasoning with the data that its issuer needs back, if there is any.
func (r *Reader) Seal(data span.Text) {
	if len(data) == 0 {
		return
	}
	r.endCall(false)
	r.Send(dialect.Event{Kind: dialect.Seal, Name: span.Text(r.Issuer), Text: data})
}

// Call starts a call. It ends with whatever comes next, since only the end of the answer tells whether it was cut.
func (r *Reader) Call(id, name span.Text) {
	r.endCall(false)
	r.hasCalls = true
	r.inCall = true
	r.arguments = r.arguments[:0]
	r.Send(dialect.Event{Kind: dialect.CallStart, ID: id, Name: name})
}

// Arguments sends a piece of the open call's arguments.
func (r *Reader) Arguments(text span.Text) {
	if !r.inCall || len(text) == 0 {
		return
	}
	r.contentBytes += int64(len(text))
	r.arguments = text.AppendDecoded(r.arguments)
	r.Send(dialect.Event{Kind: dialect.ArgumentsDelta, Text: text})
}

// endCall ends the open call, if there is one.
func (r *Reader) endCall(cut bool) {
	if !r.inCall {
		return
	}
	if !cut && len(bytes.TrimSpace(r.arguments)) == 0 {
		r.Arguments(span.Text("{}"))
	}
	e := dialect.Event{Kind: dialect.CallEnd, Arguments: r.arguments}
	if cut {
		e.State = dialect.CallCut
	} else if span.Outline(r.arguments, 0).Kind() != span.Object {
		e.State = dialect.CallMalformed
	}
	r.inCall = false
	r.Send(e)
}

// Package mend repairs an answer on its way from a model's reader to the client's
// writer. It moves <think> tags into reasoning, recovers the calls that the engine
// left as text, fits calls to their declared tools, and matches stop sequences.
//
// It holds back only what it cannot judge yet, and never completes a call that was cut.
package mend

import (
	"bytes"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Options is what the gateway decided about one answer.
type Options struct {
	// MatchStops has the request's stop sequences matched here, for an engine that was not sent them.
	MatchStops bool
	// AwaitThinkEnd holds all text back until a </think> comes, in case the chat template opened that tag.
	AwaitThinkEnd bool
	// DropBlank leaves out an answer's text if it is only white space, since the model will be asked again.
	DropBlank bool
	// Verbatim is for an answer that goes on from the client's own text. Nothing is mended in it but its stop sequences.
	Verbatim bool
}

// Reader implements dialect.Reader around another.
type Reader struct {
	dialect.Reader
	client  dialect.Writer
	options Options

	// tools is nil if the model can call none.
	tools *toolSet
	stops [][]byte
	// several is true if the client asked for more than one choice.
	several bool
	// continues is true if the answer goes on from the client's own text, of which we know nothing.
	continues bool
	// wantsJSON is true if the client asked for an answer in JSON.
	wantsJSON bool

	choices []*choice
	repairs repair.List
	started bool
	// answered is true once the client has been given text or a call.
	answered bool

	// dst is the caller's buffer, during a call.
	dst []byte
	// These are reused from one event to the next.
	event            dialect.Event
	decoded, escaped []byte
}

// NewReader returns a reader of the answer to req. It gives newInner the writer
// that the model's own reader must drive. It keeps no span of the request's body.
func NewReader(client dialect.Writer, req *dialect.Request, options Options, newInner func(dialect.Writer) dialect.Reader) *Reader {
	r := &Reader{client: client, options: options, tools: newToolSet(req), continues: req.Prefill || options.Verbatim, wantsJSON: req.Format.JSON}
	if options.MatchStops {
		r.stops = stopSequences(req.Stop)
		r.several = req.Choices > 1
	}
	r.Reader = newInner(intake{client, r})
	return r
}

// intake is the writer that the inner reader drives.
type intake struct {
	dialect.Writer
	r *Reader
}

func (in intake) Event(dst []byte, e *dialect.Event) []byte {
	if !e.IsContent() && e.Kind != dialect.Seal {
		return in.Writer.Event(dst, e)
	}
	in.r.dst = dst
	in.r.choice(e.Choice).read(e)
	return in.r.takeOutput()
}

func (r *Reader) choice(index int) *choice {
	for len(r.choices) <= index {
		r.choices = append(r.choices, newChoice(r, len(r.choices)))
	}
	return r.choices[index]
}

func (r *Reader) takeOutput() []byte {
	dst := r.dst
	r.dst = nil
	return dst
}

// send gives the client's writer an event.
func (r *Reader) send(e dialect.Event) {
	r.started = true
	r.answered = r.answered || e.Kind != dialect.ReasoningDelta && e.Kind != dialect.Seal
	r.event = e
	r.dst = r.client.Event(r.dst, &r.event)
	r.event = dialect.Event{} // Its spans would keep a whole chunk in memory.
}

// decode returns a text decoded. The result lasts until the next call.
func (r *Reader) decode(text span.Text) []byte {
	r.decoded = text.AppendDecoded(reuse(r.decoded))
	return r.decoded
}

// escape is the inverse of decode, and its result lasts as long.
func (r *Reader) escape(text []byte) span.Text {
	r.escaped = span.AppendEscaped(reuse(r.escaped), text)
	return r.escaped
}

// reuse empties a buffer, and lets go of one that a large piece has grown.
func reuse(buffer []byte) []byte {
	const largest = 16 << 10
	if cap(buffer) > largest {
		return nil
	}
	return buffer[:0]
}

// Feed implements dialect.Reader. It reads nothing after a stop sequence, so that later tokens are not counted.
func (r *Reader) Feed(dst, data []byte) (_ []byte, err error) {
	if len(r.stops) == 0 {
		return r.Reader.Feed(dst, data)
	}
	for line := range bytes.Lines(data) {
		if err != nil || r.Stopped() {
			break
		}
		dst, err = r.Reader.Feed(dst, line)
	}
	return dst, err
}

// Started implements dialect.Reader.
func (r *Reader) Started() bool { return r.started }

// Begun reports whether the engine has begun a choice, perhaps with nothing in it yet.
func (r *Reader) Begun() bool {
	engine, ok := r.Reader.(interface{ Begun() bool })
	return ok && engine.Begun()
}

// Answered reports whether the client's writer has been given text or a call, and not just reasoning.
func (r *Reader) Answered() bool { return r.answered }

// Done implements dialect.Reader.
func (r *Reader) Done() bool { return r.Stopped() || r.Reader.Done() }

// Stopped reports whether the answer has met a stop sequence that the engine does not know of.
func (r *Reader) Stopped() bool {
	return !r.several && len(r.choices) == 1 && r.choices[0].stop.matched != nil
}

// SawUnopenedThinking reports whether the text had a </think> and no <think> before it. See Options.AwaitThinkEnd.
func (r *Reader) SawUnopenedThinking() bool {
	return len(r.choices) > 0 && r.choices[0].thinking.sawUnopened
}

// Size is the number of bytes that were copied from the request.
func (r *Reader) Size() int { return r.tools.size() }

// Finish implements dialect.Reader.
func (r *Reader) Finish(dst []byte) (_ []byte, end dialect.End, err error) {
	if r.Stopped() {
		dst, end = r.Reader.Cut(dst)
	} else {
		dst, end, err = r.Reader.Finish(dst)
	}
	if err != nil {
		return dst, end, err
	}
	dst = r.endChoices(dst, &end)
	return dst, end, nil
}

// Cut implements dialect.Reader.
func (r *Reader) Cut(dst []byte) ([]byte, dialect.End) {
	dst, end := r.Reader.Cut(dst)
	dst = r.endChoices(dst, &end)
	return dst, end
}

func (r *Reader) endChoices(dst []byte, end *dialect.End) []byte {
	r.dst = dst
	r.choice(0).end(&end.Stop)
	for i := range end.Others {
		r.choice(i + 1).end(&end.Others[i])
	}
	endedByItself := end.Reason == dialect.Finished && len(end.Sequence) == 0
	end.Empty = endedByItself && len(r.choices) == 1 && !r.continues && !r.choices[0].hasAnswer
	end.Repairs.Add(r.repairs...)
	return r.takeOutput()
}

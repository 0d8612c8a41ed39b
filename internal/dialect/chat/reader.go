package chat

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// Reader reads an engine's answer and drives a client's writer. Its errors are
// *dialect.Error, and it is of no more use after one.
type Reader struct {
	w         dialect.Writer
	server    Server
	maxTokens int64
	events    sse.Reader
	mould     mould
	rest      []byte // memory for what follows a moulded chunk's choices
	event     dialect.Event
	dst       []byte // during a call
	choices   []*choice
	latest    int // the choice that was read last
	counts    counts

	started, done bool
	deltas, size  int64 // of the content so far
	// tokenChunks counts, over all choices, the chunks that held at least one token.
	tokenChunks int64
}

// NewReader reads an answer to a request that was sent with the cap maxTokens, or 0 for none.
func NewReader(w dialect.Writer, maxTokens int64) *Reader {
	return &Reader{w: w, maxTokens: maxTokens}
}

// Done reports whether the whole answer has been read.
func (r *Reader) Done() bool { return r.done }

// Started reports whether the writer has been given content. Until then, nothing is appended.
func (r *Reader) Started() bool { return r.started }

// Begun reports whether the engine has begun a choice, perhaps with nothing in it yet.
func (r *Reader) Begun() bool { return len(r.choices) > 0 }

// Usage returns the latest counts that the engine reported.
func (r *Reader) Usage() dialect.Usage { return r.counts.usage() }

// RawUsage implements dialect.Reader.
func (r *Reader) RawUsage() string { return r.counts.RawUsage() }

// Generated estimates the output tokens so far, for when no count came.
func (r *Reader) Generated() int64 {
	const bytesPerToken = 4
	return max(r.deltas, (r.size+bytesPerToken-1)/bytesPerToken)
}

// LeastOutput implements dialect.Reader.
func (r *Reader) LeastOutput() int64 { return dialect.LeastTokens(r.tokenChunks, r.size) }

// Cut implements dialect.Reader.
func (r *Reader) Cut(dst []byte) ([]byte, dialect.End) {
	r.dst = dst
	r.done = true
	end := dialect.End{Stop: dialect.Stop{Reason: dialect.HitCap}, Usage: r.Usage()}
	for i, c := range r.choices {
		c.stop = dialect.Stop{Reason: dialect.HitCap}
		stop := c.end(true)
		if i > 0 {
			end.Others = append(end.Others, stop)
		}
	}
	dst, _ = r.result(nil)
	return dst, end
}

// Feed reads the next bytes of a stream, which may be split anywhere, and does not retain them.
func (r *Reader) Feed(dst, data []byte) ([]byte, error) {
	r.dst = dst
	return r.result(r.events.Feed(data, r.read))
}

// Whole reads an answer that was not streamed.
func (r *Reader) Whole(dst, body []byte) ([]byte, error) {
	r.dst = dst
	err := r.chunk(body, true)
	r.done = err == nil
	return r.result(err)
}

// Finish hands the writer what was held back and says how the answer ended. It
// fails if the answer was cut short.
func (r *Reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	r.dst = dst
	end, err := r.finish()
	dst, err = r.result(err)
	return dst, end, err
}

func (r *Reader) finish() (dialect.End, error) {
	if err := r.events.Flush(r.read); err != nil {
		return dialect.End{}, err
	}
	whole := len(r.choices) > 0
	for _, c := range r.choices {
		whole = whole && (c.finished || r.done && r.deltas > 0)
	}
	if !whole {
		return dialect.End{}, failed(http.StatusBadGateway, "the engine's answer was cut short", nil)
	}
	usage := r.Usage()
	atCap := len(r.choices) == 1 && r.maxTokens > 0 && usage.Output == r.maxTokens
	end := dialect.End{Stop: r.choices[0].end(atCap), Usage: usage}
	for _, c := range r.choices[1:] {
		end.Others = append(end.Others, c.end(false))
	}
	return end, nil
}

func (r *Reader) result(err error) ([]byte, error) {
	dst := r.dst
	r.dst = nil
	if err == nil {
		return dst, nil
	}
	if _, ok := errors.AsType[*dialect.Error](err); ok {
		return dst, err
	}
	return dst, failed(http.StatusBadGateway, "the engine's answer could not be read", err)
}

func (r *Reader) read(data []byte, failure bool) error {
	switch {
	case r.done:
		return nil
	case failure:
		return ReadError(http.StatusOK, data)
	case data[0] != '{' && string(bytes.TrimSpace(data)) == "[DONE]":
		r.done = true
		return nil
	}
	text, rest := r.mould.fit(data)
	if text == nil {
		r.mould.drop()
		return r.chunk(data, false)
	}
	if r.latest = r.mould.choice; len(rest) > 1 {
		r.rest = append(append(r.rest[:0], '{'), rest[1:]...)
		if err := r.chunk(r.rest, false); err != nil {
			return err
		}
	}
	c := r.choices[r.mould.choice]
	if c.isFull() {
		c.dropToken()
		return nil
	}
	c.countToken()
	c.text(r.mould.kind, r.mould.name, text)
	return nil
}

func (r *Reader) chunk(data []byte, whole bool) error {
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(data)
	if err != nil {
		return err
	}
	var choices, usage, timings span.Value
	failure, prefilling := false, false
	for key, v := range root.Members() {
		switch string(key.Word()) {
		case "id", "created", "model", "__verbose", "obfuscation":
		case "choices":
			choices = v
		case "usage":
			usage = v
		case "timings":
			timings = v
		case "prompt_progress": // its timings may be the previous request's
			prefilling = true
		case "service_tier":
			if r.server.API != Engine {
				r.counts.reported.Class = dialect.ClassOf(v)
			}
			r.field(dialect.AnswerField, 0, key, v)
		case "object":
			failure = failure || v.Is("error")
		case "error":
			failure = failure || v.Set()
		default:
			r.field(dialect.AnswerField, 0, key, v)
		}
	}
	if failure {
		err = ReadError(http.StatusOK, data)
	} else {
		err = r.readChoices(choices, whole)
	}
	if err == nil && !whole {
		r.mould.take(root, choices, r.latest)
	}
	if !prefilling {
		r.counts.readTimings(timings, r.latest)
	}
	if !r.isPlaceholder(usage) {
		r.counts.readUsage(usage)
	}
	if whole && len(r.choices) > 1 && timings.Set() {
		r.counts.forgetOutput()
	}
	return err
}

// isPlaceholder reports whether usage is the zeros that some servers put in every chunk until they have counted.
func (r *Reader) isPlaceholder(usage span.Value) bool {
	prompt, reported := usage.Get("prompt_tokens").Count()
	return reported && prompt == 0 && (len(r.choices) == 0 || !r.choices[r.latest].finished)
}

func (r *Reader) readChoices(choices span.Value, whole bool) error {
	for v := range choices.Items() {
		index, _ := v.Get("index").Count()
		if index >= dialect.MaxChoices {
			return fmt.Errorf("choice %d is out of range", index)
		}
		for len(r.choices) <= int(index) {
			r.choices = append(r.choices, &choice{r: r, index: len(r.choices)})
		}
		r.latest = int(index)
		if err := r.choices[index].read(v, whole); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) field(kind dialect.EventKind, choice int, key, v span.Value) {
	if v.Set() {
		r.event = dialect.Event{Kind: kind, Choice: choice, Name: key.Text(), Value: v}
		r.dst = r.w.Event(r.dst, &r.event)
	}
}

// send gives the writer r.event.
func (r *Reader) send() {
	r.started = true
	r.dst = r.w.Event(r.dst, &r.event)
}

func (r *Reader) count(text span.Text) {
	r.deltas++
	r.size += int64(len(text))
}

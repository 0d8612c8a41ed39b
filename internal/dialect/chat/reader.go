package chat

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"

	"launchpad/internal/base/repair"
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
	// readsText is true for an answer of the Completions API.
	readsText bool

	events sse.Reader
	joiner span.Joiner
	// event is the memory of the event that the writer is given.
	event dialect.Event
	// dst is the caller's buffer, during a call.
	dst []byte

	choices []*choice
	// latest is the index of the choice that was read last.
	latest  int
	counts  counts
	started bool
	done    bool
	// wholeOutput is the output that an answer which came in one piece says it has.
	wholeOutput int64

	// The rest measure the content so far, over all choices.
	blocks       int
	deltas       int64
	contentBytes int64
	// tokenChunks counts the chunks that held at least one token.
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
func (r *Reader) Generated() int64 { return max(r.deltas, dialect.LikelyTokens(r.contentBytes)) }

// LeastOutput implements dialect.Reader.
func (r *Reader) LeastOutput() int64 { return dialect.LeastTokens(r.tokenChunks, r.contentBytes) }

// Feed reads the next bytes of a stream, which may be split anywhere, and does not retain them.
func (r *Reader) Feed(dst, data []byte) ([]byte, error) {
	r.dst = dst
	err := r.events.Feed(data, r.readEvent)
	return r.takeOutput(), dialect.Unreadable(err)
}

// Whole reads an answer that was not streamed.
func (r *Reader) Whole(dst, body []byte) ([]byte, error) {
	r.dst = dst
	err := r.readChunk(body, true)
	r.done = err == nil
	return r.takeOutput(), dialect.Unreadable(err)
}

// Finish hands the writer what was held back and says how the answer ended. It
// fails if the answer was cut short.
func (r *Reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	r.dst = dst
	if err := r.events.Flush(r.readEvent); err != nil {
		return r.takeOutput(), dialect.End{}, dialect.Unreadable(err)
	}
	if !r.isComplete() {
		return r.takeOutput(), dialect.End{}, dialect.CutShort()
	}
	atCap := len(r.choices) == 1 && r.maxTokens > 0 && r.Usage().Output == r.maxTokens
	end := r.endChoices(atCap)
	return r.takeOutput(), end, nil
}

// Cut implements dialect.Reader.
func (r *Reader) Cut(dst []byte) ([]byte, dialect.End) {
	r.dst = dst
	r.done = true
	r.choice(0) // An answer has a choice even if none has come.
	for _, c := range r.choices {
		c.stop = dialect.Stop{Reason: dialect.HitCap}
	}
	end := r.endChoices(true)
	return r.takeOutput(), end
}

// isComplete reports whether every choice has ended. Some servers give no reason, and only say [DONE].
func (r *Reader) isComplete() bool {
	if r.done && r.deltas > 0 {
		return true
	}
	for _, c := range r.choices {
		if !c.finished {
			return false
		}
	}
	return len(r.choices) > 0
}

func (r *Reader) endChoices(atCap bool) dialect.End {
	end := dialect.End{Usage: r.Usage()}
	if r.joiner.Joined {
		end.Repairs.Add(repair.SplitCharacter)
	}
	for _, c := range r.choices {
		if len(c.calls) == 0 && r.joiner.Holds(".choices."+strconv.Itoa(c.index)+".delta.content") {
			c.text(dialect.TextDelta, nil, span.Text("\ufffd")) // The rest of its last character never came.
		}
	}
	end.Stop = r.choices[0].end(atCap)
	for _, c := range r.choices[1:] {
		end.Others = append(end.Others, c.end(atCap))
	}
	return end
}

// takeOutput gives the caller its buffer back.
func (r *Reader) takeOutput() []byte {
	dst := r.dst
	r.dst = nil
	r.event = dialect.Event{} // Its spans would keep a whole chunk in memory.
	return dst
}

// readEvent is an sse.Handler.
func (r *Reader) readEvent(data []byte, failure bool) error {
	switch {
	case r.done:
		return nil
	case failure:
		return ReadError(http.StatusOK, data)
	case data[0] != '{' && string(bytes.TrimSpace(data)) == "[DONE]":
		r.done = true
		return nil
	}
	return r.readChunk(data, false)
}

// chunk holds the members of a chunk, or of a whole answer, that we act on.
type chunk struct {
	choices, usage, timings span.Value
	isError                 bool
	// isProgress is true for llama.cpp's report on the prompt, whose timings may be the previous request's.
	isProgress bool
}

func (r *Reader) readChunk(data []byte, whole bool) error {
	doc := span.Borrow()
	defer doc.Return()
	root, err := r.parse(doc, data, whole)
	if err != nil {
		return err
	}
	c := r.sortMembers(root)
	if whole {
		r.wholeOutput, _ = c.usage.Get("completion_tokens").Count()
	}
	if c.isError {
		err = ReadError(http.StatusOK, data)
	} else {
		err = r.readChoices(c.choices, whole)
	}
	// The counts are read even after an error, since what was generated is paid for.
	if !c.isProgress {
		r.counts.readTimings(c.timings, r.latest)
	}
	if !r.isPlaceholder(c.usage) {
		r.counts.readUsage(c.usage)
	}
	if whole && len(r.choices) > 1 && c.timings.Set() {
		r.counts.forgetOutput()
	}
	return err
}

func (r *Reader) parse(doc *span.Doc, data []byte, whole bool) (span.Value, error) {
	const bulk = "logprobs" // These can run to millions of values, and are only copied.
	if whole {
		return doc.ParseWithout(data, bulk)
	}
	return r.joiner.Parse(doc, data, bulk)
}

// sortMembers returns the members that we act on, and gives the writer those that we do not know.
func (r *Reader) sortMembers(root span.Value) (c chunk) {
	for key, v := range root.Members() {
		switch string(key.Keyword()) {
		case "id", "created", "model", "__verbose", "obfuscation":
		case "choices":
			c.choices = v
		case "usage":
			c.usage = v
		case "timings":
			c.timings = v
		case "prompt_progress":
			c.isProgress = true
		case "service_tier":
			if r.server.API != Engine {
				r.counts.reported.Class = dialect.ClassOf(v)
			}
			r.sendField(dialect.AnswerField, 0, key, v)
		case "object":
			c.isError = c.isError || v.Is("error")
		case "error":
			c.isError = c.isError || v.Set()
		default:
			r.sendField(dialect.AnswerField, 0, key, v)
		}
	}
	return c
}

// isPlaceholder reports whether usage is the zeros that some servers put in every chunk until they have counted.
func (r *Reader) isPlaceholder(usage span.Value) bool {
	prompt, reported := usage.Get("prompt_tokens").Count()
	return reported && prompt == 0 && (len(r.choices) == 0 || !r.choices[r.latest].finished)
}

func (r *Reader) readChoices(choices span.Value, whole bool) error {
	if choices.Len() > dialect.MaxChoices {
		return fmt.Errorf("more than %d choices", dialect.MaxChoices)
	}
	for v := range choices.Items() {
		index, _ := v.Get("index").Count()
		if index >= dialect.MaxChoices {
			return fmt.Errorf("choice %d is out of range", index)
		}
		r.latest = int(index)
		if err := r.choice(r.latest).read(v, whole); err != nil {
			return err
		}
		if r.blocks > dialect.MaxBlocks {
			return dialect.ErrTooManyBlocks
		}
	}
	return nil
}

// choice returns the choice with that index, and begins it and those before it if need be.
func (r *Reader) choice(index int) *choice {
	for len(r.choices) <= index {
		r.choices = append(r.choices, &choice{r: r, index: len(r.choices)})
	}
	return r.choices[index]
}

// sendField gives the writer a member that we do not know, unless it is null.
func (r *Reader) sendField(kind dialect.EventKind, choice int, key, v span.Value) {
	if v.Set() {
		r.event = dialect.Event{Kind: kind, Choice: choice, Name: key.Text(), Value: v}
		r.dst = r.w.Event(r.dst, &r.event)
	}
}

// sendContent gives the writer r.event.
func (r *Reader) sendContent() {
	r.started = true
	r.dst = r.w.Event(r.dst, &r.event)
}

func (r *Reader) countDelta(text span.Text) {
	r.deltas++
	r.contentBytes += int64(len(text))
}

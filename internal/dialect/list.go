package dialect

import (
	"net/http"

	"launchpad/internal/dialect/span"
)

// ListReader reads an answer that is one list and has no output tokens, such as embeddings.
// It always comes whole. The writer is given one event, whose Value is the list.
type ListReader struct {
	// Reports stays empty, since the one count needs no interpreting.
	Reports
	Writer Writer
	// What names the list's items, for an error.
	What string
	// Find returns the list from an answer that is indexed down to Depth. An answer can hold millions of numbers.
	Find  func(answer span.Value) span.Value
	Depth int

	usage Usage
	done  bool
}

func (r *ListReader) unreadable() error {
	return &Error{Status: http.StatusBadGateway, Message: "the engine's answer holds no " + r.What}
}

// Whole implements Reader.
func (r *ListReader) Whole(dst, body []byte) ([]byte, error) {
	answer := span.Outline(body, r.Depth)
	list := r.Find(answer)
	if list.Kind() != span.Array {
		return dst, r.unreadable()
	}
	r.done = true
	usage := answer.Get("usage")
	r.usage = Usage{HasOutput: true, HasCached: true}
	r.usage.HasPrompt = Overwrite(&r.usage.Prompt, usage.Get("prompt_tokens").Or(usage.Get("total_tokens")))
	return r.Writer.Event(dst, &Event{Kind: AnswerField, Value: list}), nil
}

// Finish implements Reader.
func (r *ListReader) Finish(dst []byte) ([]byte, End, error) {
	if !r.done {
		return dst, End{}, r.unreadable()
	}
	return dst, End{Usage: r.usage}, nil
}

// Cut implements Reader. It is never needed, since there are no output tokens.
func (r *ListReader) Cut(dst []byte) ([]byte, End) {
	return dst, End{Stop: Stop{Reason: HitCap}, Usage: r.usage}
}

// Feed implements Reader.
func (r *ListReader) Feed(dst, _ []byte) ([]byte, error) { return dst, r.unreadable() }

// Done implements Reader.
func (r *ListReader) Done() bool { return r.done }

// Started implements Reader.
func (r *ListReader) Started() bool { return r.done }

// Usage implements Reader.
func (r *ListReader) Usage() Usage { return r.usage }

// Generated implements Reader.
func (r *ListReader) Generated() int64 { return 0 }

// LeastOutput implements Reader.
func (r *ListReader) LeastOutput() int64 { return 0 }

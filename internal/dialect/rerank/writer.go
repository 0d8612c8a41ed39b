package rerank

import (
	"bytes"
	"cmp"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	root := span.Outline(req.Body, 1)
	_, documents := Texts(req)
	wanted, _ := topN(root).Count()
	w := &writer{head: head, wanted: cmp.Or(int(wanted), len(documents))}
	if root.Get("return_documents").True() {
		for _, document := range documents {
			w.documents = append(w.documents, bytes.Clone(document.Text))
		}
	}
	return w
}

// writer takes one event, whose Value is the list of results.
type writer struct {
	head   dialect.Head
	wanted int
	// documents is nil unless the client asked to have them back.
	documents []span.Text
	results   []result
}

type result struct {
	index int64
	score float64
	// written is the score as the model wrote it.
	written []byte
}

func (w *writer) Event(dst []byte, e *dialect.Event) []byte {
	for item := range e.Value.Items() {
		index, _ := item.Get("index").Count()
		score := item.Get("relevance_score")
		w.results = append(w.results, result{index: index, score: score.Float(), written: bytes.Clone(score.Raw())})
	}
	slices.SortFunc(w.results, func(a, b result) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.index, b.index)) })
	w.results = w.results[:min(len(w.results), w.wanted)]
	return dst
}

func (w *writer) Heartbeat(dst []byte) []byte { return append(dst, ' ') }

// Close gives the scores under data too, where Continue and Voyage's clients look for them.
func (w *writer) Close(dst []byte, end dialect.End) []byte {
	dst = span.AppendText(dst, `{"id":`, span.Escape("rerank-"+w.head.ID))
	dst = span.AppendText(dst, `,"object":"list","model":`, span.Escape(w.head.Model))
	dst = w.appendResults(append(dst, `,"results":`...), w.documents)
	dst = w.appendResults(append(dst, `,"data":`...), nil)
	dst = span.AppendInt(dst, `,"usage":{"prompt_tokens":`, end.Usage.Prompt)
	dst = span.AppendInt(dst, `,"total_tokens":`, end.Usage.Prompt)
	return append(dst, "}}"...)
}

func (w *writer) appendResults(dst []byte, documents []span.Text) []byte {
	dst = append(dst, '[')
	for _, r := range w.results {
		dst = span.AppendInt(span.AppendComma(dst), `{"index":`, r.index)
		dst = span.AppendRaw(dst, `,"relevance_score":`, r.written)
		if r.index < int64(len(documents)) {
			dst = append(span.AppendText(dst, `,"document":{"text":`, documents[r.index]), '}')
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func (w *writer) Fail(dst []byte, e *dialect.Error) []byte {
	return append(dst, Codec{}.Refuse(e).Body...)
}

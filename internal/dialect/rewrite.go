package dialect

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// An Edit puts a text in the place of a Span. An image or a PDF becomes a text
// block, which keeps its cache marker.
type Edit struct {
	Span Span
	Text string
	// ImageType, if set, makes the edit put another image of that media type in the place of one. Text is its base64.
	ImageType string
}

// Rewrite applies edits to a copy of the body, and reads that as r was read. So
// every view of the new request has the edits, the native one included. It
// leaves r as it is, and returns r itself if there are no edits.
func (r *Request) Rewrite(edits []Edit) (*Request, error) {
	if len(edits) == 0 {
		return r, nil
	}
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Span.start, b.Span.start) })
	if err := r.checkEdits(edits); err != nil {
		return nil, err
	}
	for i := range edits {
		edits[i].Text = strings.ToValidUTF8(edits[i].Text, "\ufffd")
	}
	body := make([]byte, 0, r.SizeAfter(edits))
	copied := 0
	for _, e := range edits {
		body = append(body, r.Body[copied:e.Span.start]...)
		body = r.appendReplacement(body, e)
		copied = e.Span.end
	}
	return Read(append(body, r.Body[copied:]...), r.read)
}

// SizeAfter bounds the length of the body with some edits.
func (r *Request) SizeAfter(edits []Edit) int {
	size := len(r.Body)
	for i := range edits {
		e := &edits[i]
		size += e.maxSize() - (e.Span.end - e.Span.start)
	}
	return size
}

// checkEdits takes the edits in the order of their spans.
func (r *Request) checkEdits(edits []Edit) error {
	for i, e := range edits {
		if e.Span.request != r {
			return errors.New("rewrite the request: an edit is for a span of another request")
		}
		if i == 0 {
			continue
		}
		if previous := edits[i-1].Span; e.Span.start < previous.end || e.Span.start == previous.start {
			return errors.New("rewrite the request: two edits overlap")
		}
	}
	return nil
}

// maxSize bounds the length of what takes the place of the span.
func (e *Edit) maxSize() int {
	size := span.EscapedLen([]byte(e.Text))
	if e.Span.Kind != TextPart {
		size += partFrame + len(e.ImageType) + len(e.Span.Detail) + len(e.Span.Marker.Append(nil))
	}
	return size
}

func (r *Request) appendReplacement(dst []byte, e Edit) []byte {
	if e.Span.Kind == TextPart {
		return span.AppendEscaped(dst, []byte(e.Text))
	}
	if e.ImageType != "" {
		dst = r.ImageBlock(dst, &Part{Kind: ImagePart, Type: span.Text(e.ImageType), Text: span.Text(e.Text), Detail: e.Span.Detail})
	} else {
		dst = span.AppendText(dst, `{"type":`, span.Text(r.TextType))
		dst = append(dst, `,"text":"`...)
		dst = span.AppendEscaped(dst, []byte(e.Text))
		dst = append(dst, '"')
	}
	dst = e.Span.Marker.Append(dst)
	return append(dst, '}')
}

package search

import (
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// NextBody ends a round. It returns req's body with the round's answer and searches at the end of its
// history, as the client will send them in its next turn. So that turn's prompt extends the next round's.
func (s *Session) NextBody(req *dialect.Request) []byte {
	s.Show(nil, s.transcript)
	s.uses += int64(len(s.asked))
	s.withdrawn = slices.ContainsFunc(s.asked, func(search dialect.Search) bool { return search.Failure == dialect.SearchesUsedUp })
	answer := span.Outline(s.transcript.Close(nil, dialect.End{}), 1)
	s.Restart(req)

	root := span.Outline(req.Body, 1)
	if content := answer.Get("content"); content.Set() { // The dialect is Messages.
		message := slices.Concat([]byte(`{"role":"assistant","content":`), content.Raw(), []byte("}"))
		return withItems(req.Body, root.Get("messages"), message)
	}
	return withItems(req.Body, root.Get("input"), itemsOf(answer.Get("output")))
}

// withItems returns body with more items at the end of a history.
func withItems(body []byte, history span.Value, items []byte) []byte {
	earlier := itemsOf(history)
	if history.Kind() == span.String {
		earlier = slices.Concat([]byte(`{"role":"user","content":`), history.Raw(), []byte("}"))
	}
	separator := ","
	if history.Kind() == span.Array && history.Empty() {
		separator = ""
	}
	start, end := history.Range()
	return slices.Concat(body[:start], []byte("["), earlier, []byte(separator), items, []byte("]"), body[end:])
}

// itemsOf returns a list without its brackets.
func itemsOf(list span.Value) []byte { return list.Raw()[1 : len(list.Raw())-1] }

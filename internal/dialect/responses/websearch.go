package responses

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// A web_search_call item has no room for what was found. So the searches also go in the
// encrypted_content of a reasoning item, after this prefix, and clients send that back.
const sealedSearches = dialect.Minted + ".searches."

// ownSearches reads the searches that a reasoning item holds, as the calls and the
// results that the model knew them as. It reports false for any other item.
func (r *reading) ownSearches(item span.Value) bool {
	sealed := item.Get("encrypted_content")
	encoded, isOurs := bytes.CutPrefix(sealed.Text(), []byte(sealedSearches))
	if !isOurs {
		return false
	}
	data, _ := base64.RawURLEncoding.AppendDecode(nil, encoded) // What is cut short does not parse.
	var searches []dialect.Search
	if !r.AddPieces(sealed, bytes.Count(data, []byte(","))) || json.Unmarshal(data, &searches) != nil {
		return true
	}
	for _, s := range searches {
		r.Join(dialect.Message{Role: dialect.Assistant, Calls: []dialect.Call{s.Call()}})
	}
	for _, s := range searches {
		r.AddResult(s.Result())
	}
	r.searchItemsDue = len(searches)
	return true
}

// Searches implements dialect.SearchWriter.
func (w *writer) Searches(dst []byte, searches []dialect.Search) []byte {
	data, _ := json.Marshal(searches) // They are plain data.
	dst = w.openItem(dst, reasoningForm, nil)
	w.open.seal = base64.RawURLEncoding.AppendEncode([]byte(sealedSearches), data)
	dst = w.closeItem(dst, "completed")
	for _, s := range searches {
		dst = w.appendSearch(dst, s)
	}
	return dst
}

func (w *writer) appendSearch(dst []byte, s dialect.Search) []byte {
	id := fmt.Appendf(nil, "ws_%s_%d", []byte(w.id), w.index)
	status := "completed"
	if s.Failure != "" {
		status = "failed"
	}
	done := searchItem(id, status, s)
	if w.streams {
		dst = w.appendSearchEvent(dst, "response.output_item.added", `,"item":`, searchItem(id, "in_progress", dialect.Search{Query: s.Query}))
		for _, step := range [...]string{"in_progress", "searching", "completed"} {
			dst = w.appendSearchEvent(dst, "response.web_search_call."+step, `,"item_id":`, span.AppendText(nil, "", id))
		}
		dst = w.appendSearchEvent(dst, "response.output_item.done", `,"item":`, done)
	}
	w.output = append(span.AppendComma(w.output), done...)
	w.skipItem()
	return dst
}

func (w *writer) appendSearchEvent(dst []byte, name, member string, value []byte) []byte {
	dst = span.AppendInt(w.openEvent(dst, name), `,"output_index":`, w.index)
	return sse.Close(span.AppendRaw(dst, member, value))
}

func searchItem(id span.Text, status string, s dialect.Search) []byte {
	item := span.AppendText(nil, `{"id":`, id)
	item = span.AppendText(item, `,"type":"web_search_call","status":`, span.Text(status))
	item = span.AppendText(item, `,"action":{"type":"search","query":`, span.Escape(s.Query))
	item = append(item, `,"sources":[`...)
	for _, page := range s.Pages {
		item = span.AppendText(span.AppendComma(item), `{"type":"url","url":`, span.Escape(page.URL))
		item = append(item, '}')
	}
	return append(item, "]}}"...)
}

package messages

import (
	"bytes"
	"encoding/base64"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// isWebSearch reports whether a tool's definition is that of Anthropic's web search, in any version.
func isWebSearch(tool span.Value) bool {
	return bytes.HasPrefix(tool.Get("type").Keyword(), []byte("web_search_"))
}

// isOwnSearch reports whether a block is the call or the result of a search that we ran.
func isOwnSearch(block span.Value) bool {
	var id span.Value
	switch kind := block.Get("type"); {
	case kind.Is("server_tool_use"):
		id = block.Get("id")
	case kind.Is("web_search_tool_result"):
		id = block.Get("tool_use_id")
	}
	return bytes.HasPrefix(id.Keyword(), []byte(dialect.SearchIDPrefix))
}

// ownSearch reads a block of a search that we ran, as the call or the result that the
// model knew it as. m is the assistant's message so far, which a result ends.
func (r reading) ownSearch(m *dialect.Message, block span.Value) {
	if block.Get("type").Is("server_tool_use") {
		search := dialect.Search{ID: r.Name(block.Get("id")), Query: r.Name(block.Get("input").Get("query"))}
		m.Calls = append(m.Calls, search.Call())
		return
	}
	if len(m.Parts)+len(m.Calls) > 0 {
		r.Join(*m)
		*m = dialect.Message{Role: m.Role}
	}
	content := block.Get("content")
	search := dialect.Search{ID: r.Name(block.Get("tool_use_id")), Failure: dialect.SearchFailure(r.Name(content.Get("error_code")))}
	for item := range r.Items(content) {
		search.Pages = append(search.Pages, pageOf(item))
	}
	result := search.Result()
	if r.Expand(block, len(result.Parts[0].Text)) {
		r.AddResult(result)
	}
}

func pageOf(item span.Value) dialect.Page {
	encoded := strings.TrimPrefix(item.Get("encrypted_content").String(), dialect.Minted)
	excerpt, _ := base64.StdEncoding.DecodeString(encoded) // A page can do without its excerpt.
	return dialect.Page{
		Title: item.Get("title").String(), URL: item.Get("url").String(), Date: item.Get("page_age").String(), Excerpt: string(excerpt),
	}
}

// openSearchCall appends a search's call, up to its input.
func openSearchCall(dst []byte, s dialect.Search) []byte {
	dst = span.AppendText(dst, `{"type":"server_tool_use","id":`, span.Escape(s.ID))
	return append(dst, `,"name":"`+dialect.WebSearchName+`","input":`...)
}

// appendSearchResult puts each excerpt in encrypted_content, which clients send back in later turns.
func appendSearchResult(dst []byte, s dialect.Search) []byte {
	dst = span.AppendText(dst, `{"type":"web_search_tool_result","tool_use_id":`, span.Escape(s.ID))
	if s.Failure != "" {
		dst = span.AppendText(dst, `,"content":{"type":"web_search_tool_result_error","error_code":`, span.Text(s.Failure))
		return append(dst, "}}"...)
	}
	dst = append(dst, `,"content":[`...)
	for _, page := range s.Pages {
		dst = span.AppendText(span.AppendComma(dst), `{"type":"web_search_result","title":`, span.Escape(page.Title))
		dst = span.AppendText(dst, `,"url":`, span.Escape(page.URL))
		dst = span.AppendText(dst, `,"encrypted_content":`, base64.StdEncoding.AppendEncode([]byte(dialect.Minted), []byte(page.Excerpt)))
		if page.Date == "" {
			dst = append(dst, `,"page_age":null`...)
		} else {
			dst = span.AppendText(dst, `,"page_age":`, span.Escape(page.Date))
		}
		dst = append(dst, '}')
	}
	return append(dst, "]}"...)
}

// Searches implements dialect.SearchWriter.
func (w *wholeWriter) Searches(dst []byte, searches []dialect.Search) []byte {
	w.closeBlock()
	for _, s := range searches {
		w.content = openSearchCall(span.AppendComma(w.content), s)
		w.content = append(w.content, s.Input()...)
		w.content = append(w.content, '}')
	}
	for _, s := range searches {
		w.content = appendSearchResult(span.AppendComma(w.content), s)
	}
	return dst
}

// Searches implements dialect.SearchWriter.
func (w *streamWriter) Searches(dst []byte, searches []dialect.Search) []byte {
	dst = w.stopBlock(w.start(dst))
	for _, s := range searches {
		dst = openSearchCall(w.openSearchBlock(dst), s)
		dst = sse.Close(append(dst, "{}}"...))
		dst = w.openBlockEvent(dst, "content_block_delta")
		dst = span.AppendText(dst, `,"delta":{"type":"input_json_delta","partial_json":`, span.EscapeBytes(s.Input()))
		dst = w.stopBlock(sse.Close(append(dst, '}')))
	}
	for _, s := range searches {
		dst = appendSearchResult(w.openSearchBlock(dst), s)
		dst = w.stopBlock(sse.Close(dst))
	}
	return dst
}

func (w *streamWriter) openSearchBlock(dst []byte) []byte {
	w.open = toolBlock
	return append(w.openBlockEvent(dst, "content_block_start"), `,"content_block":`...)
}

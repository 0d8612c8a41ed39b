package responses

import (
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	start := span.AppendText(nil, `{"id":`, span.Escape("resp_"+head.ID))
	start = span.AppendInt(start, `,"object":"response","created_at":`, head.Created)
	start = span.AppendText(start, `,"model":`, span.Escape(head.Model))
	start = span.AppendText(start, `,"store":false,"metadata":{},"tools":[],"tool_choice":`, span.Text(cmp.Or(req.ToolChoice, "auto")))
	start = append(start, `,"parallel_tool_calls":`+cmp.Or(string(req.Parallel), "true")+
		`,"temperature":`+cmp.Or(string(req.Temperature), "null")+`,"top_p":`+cmp.Or(string(req.TopP), "null")...)
	w := &writer{id: span.Escape(head.ID), head: start, ids: dialect.NewCallIDs(req, head), origins: origins(req.Tools)}
	if req.Stream {
		return w
	}
	return wholeWriter{w}
}

// writer streams a response, and keeps its items for the terminal event.
type writer struct {
	id       span.Text
	head     []byte // the response's fixed members
	ids      dialect.CallIDs
	origins  map[string]dialect.Origin
	sequence int64
	index    int64 // of the open item, or else the next
	open     *item
	output   []byte // the items that are done
}

func (w *writer) event(dst []byte, name string) []byte {
	w.sequence++
	return span.AppendInt(sse.Open(dst, name), `,"sequence_number":`, w.sequence-1)
}

func (w *writer) start(dst []byte) []byte {
	if w.sequence > 0 {
		return dst
	}
	return w.progress(w.progress(dst, "response.created"), "response.in_progress")
}

func (w *writer) progress(dst []byte, name string) []byte {
	dst = append(append(w.event(dst, name), `,"response":`...), w.head...)
	return sse.Close(append(dst, `,"status":"in_progress","error":null,"incomplete_details":null,"output":[],"usage":null}`...))
}

// Heartbeat is an event, since a comment does not reset Codex's timer.
func (w *writer) Heartbeat(dst []byte) []byte {
	if w.sequence == 0 {
		return w.start(dst)
	}
	return w.progress(dst, "response.in_progress")
}

func (w *writer) Close(dst []byte, end dialect.End) []byte {
	status := statusOf(end)
	dst = w.event(w.closeItem(w.start(dst), status), "response."+status)
	return sse.Close(w.appendResponse(append(dst, `,"response":`...), end))
}

func (w *writer) Fail(dst []byte, e *dialect.Error) []byte {
	dst = append(append(w.event(w.start(dst), "response.failed"), `,"response":`...), w.head...)
	dst = span.AppendText(dst, `,"status":"failed","error":{"code":`, failureCode(e))
	dst = append(span.AppendText(dst, `,"message":`, span.Escape(e.Message)), `},"incomplete_details":null,"output":[`...)
	return sse.Close(append(append(dst, w.output...), `],"usage":null}`...))
}

var incompleteReasons = map[dialect.Reason]string{
	dialect.HitCap: `{"reason":"max_output_tokens"}`, dialect.Filtered: `{"reason":"content_filter"}`,
}

func statusOf(end dialect.End) string {
	if incompleteReasons[end.Reason] != "" {
		return "incomplete"
	}
	return "completed"
}

func (w *writer) appendResponse(dst []byte, end dialect.End) []byte {
	u := end.Usage
	dst = span.AppendText(append(dst, w.head...), `,"status":`, span.Text(statusOf(end)))
	dst = append(dst, `,"error":null,"incomplete_details":`+cmp.Or(incompleteReasons[end.Reason], "null")+`,"output":[`...)
	dst = span.AppendInt(append(dst, w.output...), `],"usage":{"input_tokens":`, u.Prompt)
	dst = span.AppendInt(dst, `,"input_tokens_details":{"cached_tokens":`, u.Cached)
	dst = span.AppendInt(dst, `,"cache_write_tokens":`, u.Written)
	dst = span.AppendInt(dst, `},"output_tokens":`, u.Output)
	dst = span.AppendInt(dst, `,"output_tokens_details":{"reasoning_tokens":`, u.Reasoning)
	return append(span.AppendInt(dst, `},"total_tokens":`, u.Prompt+u.Output), "}}"...)
}

// wholeWriter is a writer whose events are rendered past the end of dst and left there.
type wholeWriter struct{ stream *writer }

func (w wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	return w.stream.Event(dst, e)[:len(dst)]
}

func (w wholeWriter) Heartbeat(dst []byte) []byte { return append(dst, '\n') }

func (w wholeWriter) Close(dst []byte, end dialect.End) []byte {
	return w.stream.appendResponse(w.stream.closeItem(dst, statusOf(end))[:len(dst)], end)
}

func (w wholeWriter) Fail(dst []byte, e *dialect.Error) []byte {
	return append(dst, Codec{}.Refuse(e).Body...)
}

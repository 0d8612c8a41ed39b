package responses

import (
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// NewWriter implements dialect.Codec.
func (c Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	if c.Keeper != nil && !c.Keeper.Keeps() {
		c.Keeper = nil
	}
	return &writer{
		keeper:  c.Keeper,
		streams: req.Stream,
		id:      span.Escape(head.ID),
		head:    responseHead(req, head, c.Keeper != nil),
		ids:     dialect.NewCallIDs(req, head),
		origins: origins(req.Tools),
	}
}

// responseHead opens a response, with the members that never change.
func responseHead(req *dialect.Request, head dialect.Head, stored bool) []byte {
	dst := span.AppendText(nil, `{"id":`, span.Escape("resp_"+head.ID))
	dst = span.AppendInt(dst, `,"object":"response","created_at":`, head.Created)
	dst = span.AppendText(dst, `,"model":`, span.Escape(head.Model))
	dst = span.AppendBool(dst, `,"store":`, stored)
	dst = append(dst, `,"metadata":{},"tools":[]`...)
	dst = span.AppendText(dst, `,"tool_choice":`, span.Text(cmp.Or(req.ToolChoice, "auto")))
	dst = append(dst, `,"parallel_tool_calls":`+cmp.Or(string(req.Parallel), "true")...)
	dst = append(dst, `,"temperature":`+cmp.Or(string(req.Temperature), "null")...)
	return append(dst, `,"top_p":`+cmp.Or(string(req.TopP), "null")...)
}

// writer gathers a response's items, since even a stream ends with all of them.
type writer struct {
	// streams is true if the client is sent events as well.
	streams bool
	id      span.Text
	head    []byte
	ids     dialect.CallIDs
	origins map[string]dialect.Origin
	// keeper is nil unless the response is kept.
	keeper Keeper

	// sequence is the number of the next event.
	sequence int64
	// index is that of the open item, or else of the next.
	index int64
	open  *item
	// output holds the items that are done.
	output []byte
}

func (w *writer) openEvent(dst []byte, name string) []byte {
	dst = sse.Open(dst, name)
	dst = span.AppendInt(dst, `,"sequence_number":`, w.sequence)
	w.sequence++
	return dst
}

// openResponseEvent opens an event that holds the response, up to the inside of that.
func (w *writer) openResponseEvent(dst []byte, name string) []byte {
	dst = w.openEvent(dst, name)
	dst = append(dst, `,"response":`...)
	return append(dst, w.head...)
}

// start sends the events that open a stream, once.
func (w *writer) start(dst []byte) []byte {
	if !w.streams || w.sequence > 0 {
		return dst
	}
	dst = w.appendProgress(dst, "response.created")
	return w.appendProgress(dst, "response.in_progress")
}

func (w *writer) appendProgress(dst []byte, name string) []byte {
	dst = w.openResponseEvent(dst, name)
	dst = append(dst, `,"status":"in_progress","error":null,"incomplete_details":null,"output":[],"usage":null}`...)
	return sse.Close(dst)
}

// Heartbeat is an event in a stream, since a comment does not reset Codex's timer.
func (w *writer) Heartbeat(dst []byte) []byte {
	switch {
	case !w.streams:
		return append(dst, '\n')
	case w.sequence == 0:
		return w.start(dst)
	}
	return w.appendProgress(dst, "response.in_progress")
}

func (w *writer) Close(dst []byte, end dialect.End) []byte {
	status := statusOf(end)
	dst = w.start(dst)
	dst = w.closeItem(dst, status)
	w.keep()
	if !w.streams {
		dst = append(dst, w.head...)
		return w.closeResponse(dst, end)
	}
	dst = w.openResponseEvent(dst, "response."+status)
	return sse.Close(w.closeResponse(dst, end))
}

func (w *writer) Fail(dst []byte, e *dialect.Error) []byte {
	if !w.streams {
		return append(dst, Codec{}.Refuse(e).Body...)
	}
	dst = w.start(dst)
	dst = w.openResponseEvent(dst, "response.failed")
	dst = span.AppendText(dst, `,"status":"failed","error":{"code":`, failureCode(e))
	dst = span.AppendText(dst, `,"message":`, span.Escape(e.Message))
	dst = append(dst, `},"incomplete_details":null,"output":[`...)
	dst = append(dst, w.output...)
	dst = append(dst, `],"usage":null}`...)
	return sse.Close(dst)
}

var incompleteDetails = map[dialect.Reason]string{
	dialect.HitCap:   `{"reason":"max_output_tokens"}`,
	dialect.Filtered: `{"reason":"content_filter"}`,
}

func statusOf(end dialect.End) string {
	if incompleteDetails[end.Reason] != "" {
		return "incomplete"
	}
	return "completed"
}

// closeResponse appends all that follows a response's head.
func (w *writer) closeResponse(dst []byte, end dialect.End) []byte {
	dst = span.AppendText(dst, `,"status":`, span.Text(statusOf(end)))
	dst = append(dst, `,"error":null,"incomplete_details":`...)
	dst = append(dst, cmp.Or(incompleteDetails[end.Reason], "null")...)
	dst = append(dst, `,"output":[`...)
	dst = append(dst, w.output...)
	dst = append(dst, ']')
	dst = appendUsage(dst, end.Usage)
	return append(dst, '}')
}

func appendUsage(dst []byte, u dialect.Usage) []byte {
	dst = span.AppendInt(dst, `,"usage":{"input_tokens":`, u.Prompt)
	dst = span.AppendInt(dst, `,"input_tokens_details":{"cached_tokens":`, u.Cached)
	dst = span.AppendInt(dst, `,"cache_write_tokens":`, u.Written)
	dst = span.AppendInt(dst, `},"output_tokens":`, u.Output)
	dst = span.AppendInt(dst, `,"output_tokens_details":{"reasoning_tokens":`, u.Reasoning)
	dst = span.AppendInt(dst, `},"total_tokens":`, u.Prompt+u.Output)
	return append(dst, '}')
}

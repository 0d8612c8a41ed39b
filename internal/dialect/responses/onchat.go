package responses

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// ChatCodec is Chat Completions, and also takes a request in this dialect.
// Cursor posts one to that route, and expects a chat completion in answer.
type ChatCodec struct{ chat.Codec }

// ReadRequest implements dialect.Codec.
func (c ChatCodec) ReadRequest(body []byte) (*dialect.Request, error) {
	req, err := c.Codec.ReadRequest(body)
	if err == nil {
		return req, nil
	}
	if root := span.Outline(body, 1); root.Get("messages").Set() || !root.Get("input").Set() {
		return nil, err
	}
	return dialect.Read(body, func(r *dialect.Reading, root span.Value) {
		(&reading{Reading: r}).request(root)
		r.Storable = false // A chat completion has no ids to refer back to.
		r.WantsUsage = root.Get("stream_options").Get("include_usage").True()
		if r.WebSearch != nil {
			r.WebSearch = nil
			r.Notice("web_search dropped: use /v1/responses")
		}
	})
}

// NewWriter implements dialect.Codec.
func (c ChatCodec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	w := c.Codec.NewWriter(req, head)
	if req.Dialect != (Codec{}).Name() {
		return w
	}
	return &customCallWriter{Writer: w, origins: origins(req.Tools)}
}

// customCallWriter writes a custom tool's call as Cursor reads it: as a function's, with the bare input for its arguments.
type customCallWriter struct {
	dialect.Writer
	origins map[string]dialect.Origin
	// inCustomCall is true from the start of such a call to its end.
	inCustomCall bool
}

func (w *customCallWriter) Event(dst []byte, e *dialect.Event) []byte {
	switch {
	case e.Kind == dialect.CallStart:
		w.inCustomCall = w.origins[e.Name.String()].Type == "custom"
	case e.Kind == dialect.ArgumentsDelta && w.inCustomCall:
		return dst
	case e.Kind == dialect.CallEnd && w.inCustomCall && e.State != dialect.CallCut:
		dst = w.Writer.Event(dst, &dialect.Event{Kind: dialect.ArgumentsDelta, Choice: e.Choice, Text: customInputOf(e.Arguments)})
	}
	return w.Writer.Event(dst, e)
}

// functionArguments reads a function call's arguments. Those of a custom tool's are its bare input, as Cursor sends them back.
func (r *reading) functionArguments(name span.Text, arguments span.Value) []byte {
	if tool := r.Tool(name.String()); tool != nil && tool.Origin.Type == "custom" && arguments.Kind() == span.String {
		return customArguments(arguments.Text())
	}
	return r.Arguments(arguments)
}

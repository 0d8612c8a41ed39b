package embeddings

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// maxInputs is the most texts or token lists in one request, as at OpenAI. Each is a task of its own in an engine.
const maxInputs = 2048

// ReadRequest implements dialect.Codec. Only OpenAI's own fields go on, since
// engines take messages, URLs and controls on this route too.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, readRequest)
}

func readRequest(r *dialect.Reading, root span.Value) {
	r.Dialect = Codec{}.Name()
	r.MessagesOptional = true
	r.Stream = false
	r.EndUser = r.Name(root.Get("user"))

	format := root.Get("encoding_format")
	if format.Set() && !format.Is("float") && !format.Is("base64") {
		r.Fail(format, "must be float or base64")
		return
	}
	r.ChatFields = span.AppendRaw(r.ChatFields, `,"encoding_format":`, format.Raw())
	if dimensions := r.Cap(root.Get("dimensions")); dimensions > 0 {
		r.ChatFields = span.AppendInt(r.ChatFields, `,"dimensions":`, dimensions)
	}

	switch input := root.Get("input"); {
	case !input.Set():
		r.Fail(root, "input is required")
	case isText(input), isTokenList(input), isBatchOf(input, isText), isBatchOf(input, isTokenList):
		r.ChatFields = span.AppendRaw(r.ChatFields, inputField, input.Raw())
	default:
		r.Fail(input, "must be a text, a list of token ids, or a list of up to %d of either, and none may be empty", maxInputs)
	}

	for key, value := range root.Members() {
		switch key.String() {
		case "model", "input", "encoding_format", "dimensions", "user":
		default:
			if value.Set() {
				r.Notice("%s dropped: clients cannot set it", key)
			}
		}
	}
}

// inputField opens the last of a request's ChatFields.
const inputField = `,"input":`

func isText(v span.Value) bool { return len(v.Text()) > 0 }

func isTokenList(v span.Value) bool {
	for item := range v.Items() {
		if !dialect.IsTokenID(item.Raw()) {
			return false
		}
	}
	return v.Kind() == span.Array && !v.Empty()
}

func isBatchOf(v span.Value, isInput func(span.Value) bool) bool {
	count := 0
	for item := range v.Items() {
		count++
		if count > maxInputs || !isInput(item) {
			return false
		}
	}
	return count > 0
}

// Check implements dialect.Server.
func (Server) Check(req *dialect.Request) (dialect.Fit, error) {
	return dialect.Fit{Notices: req.Notices}, nil
}

// AppendRequest implements dialect.Server. An engine that does not check token ids
// is sent none: it gets an empty input, which it refuses. CheckInput says why in advance.
func (Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	dst = slices.Grow(dst, req.SentBytes)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	if CheckInput(req, s.Profile) != nil {
		return append(dst, inputField+`[]}`...)
	}
	dst = append(dst, req.ChatFields...)
	return append(dst, '}')
}

// CheckInput refuses token ids for an engine that one outside its vocabulary would stop.
func CheckInput(req *dialect.Request, p dialect.Profile) error {
	if !p.TrustsTokenIDs {
		return nil
	}
	_, input, _ := bytes.Cut(req.ChatFields, []byte(inputField))
	if bytes.HasPrefix(bytes.TrimLeft(input, "[ \t\r\n"), []byte(`"`)) {
		return nil
	}
	return dialect.BadRequest("input: must be text for this model, whose engine does not check token ids")
}

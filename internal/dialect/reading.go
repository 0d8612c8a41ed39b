package dialect

import (
	"math"
	"net/http"

	"launchpad/internal/dialect/span"
)

// ReadFunc is a dialect's reader. It fills in r from the root of a request's body.
type ReadFunc func(r *Reading, root span.Value)

// Reading builds a Request for a dialect's reader. It keeps the first error and
// then yields no more items, so that a reader need not check each step.
type Reading struct {
	*Request
	// Place is given to the spans that are noted next.
	Place Place

	err *Error
	// origin is the offset of Body in the document that was parsed.
	origin int
	// MessagesOptional is set by the reader of a dialect whose input is no conversation.
	MessagesOptional bool
	// scratch parses the JSON that is held within strings.
	scratch       *span.Doc
	messagesBegun int
	tools         map[string]*Tool
	// droppedTools are the names of the tools that cannot run here.
	droppedTools []string
	// afterAnswer is the index that follows the last assistant message and its results.
	afterAnswer int
}

// Read parses body, and has read fill in a Request from it.
func Read(body []byte, read ReadFunc) (*Request, error) {
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(body)
	if err != nil {
		return nil, &Error{Status: http.StatusBadRequest, Message: "the request body is not usable JSON: " + err.Error()}
	}
	r := &Reading{
		Request: &Request{Body: root.Raw(), Choices: 1, TextType: "text", read: read},
		scratch: span.Borrow(),
	}
	defer r.scratch.Return()
	r.origin, _ = root.Range()

	for _, step := range [...]ReadFunc{(*Reading).checkRoot, (*Reading).commonFields, read, (*Reading).finish} {
		step(r, root)
		if r.err != nil {
			return nil, r.err
		}
	}
	r.measure()
	return r.Request, nil
}

// checkRoot refuses a repeated field, of which we and an engine could read different values.
func (r *Reading) checkRoot(root span.Value) {
	if root.Kind() != span.Object {
		r.Fail(root, "the request body must be a JSON object")
	}
	seen := make(map[string]bool, 8)
	for key := range root.Members() {
		name := r.Name(key)
		if seen[name] {
			r.Fail(key, "is given twice")
		}
		seen[name] = true
		if len(seen) > maxFields {
			r.Fail(root, "the request has more than %d fields", maxFields)
		}
		if r.err != nil {
			return
		}
	}
}

func (r *Reading) commonFields(root span.Value) {
	r.Model = r.Name(r.Need(root, "model", span.String))
	r.Stream = r.Want(root.Get("stream"), span.Bool).True()
	r.Temperature = r.Between(root.Get("temperature"), 0, 2)
	r.TopP = r.Between(root.Get("top_p"), 0, 1)
	r.DefinesTools = !root.Get("tools").Empty() || !root.Get("mcp_servers").Empty()
}

func (r *Reading) finish(root span.Value) {
	if len(r.Messages) == 0 && !r.MessagesOptional {
		r.Fail(root.Get("messages").Or(root.Get("input")), "at least one message is required")
	}
	r.checkToolChoice(root.Get("tool_choice"))
	r.readSchemas()
	if r.err == nil {
		mended := mendHistory(r.Messages)
		r.Messages = mended.turns
		r.Repairs.Add(mended.repairs...)
		r.AddPieces(root.Get("messages").Or(root.Get("input")), mended.notes)
	}
}

// Fail refuses the request because of v. Strings among args are cut short and made printable.
func (r *Reading) Fail(v span.Value, format string, args ...any) {
	keepFirstError(&r.err, v, format, args)
}

// Untranslatable is Fail for what Anthropic may take though nothing else does:
// a Messages request is refused only by the servers that would translate it.
func (r *Reading) Untranslatable(v span.Value, format string, args ...any) {
	if !r.Native {
		r.Fail(v, format, args...)
	}
	keepFirstError(&r.NativeOnly, v, format, args)
}

func keepFirstError(first **Error, v span.Value, format string, args []any) {
	if *first != nil {
		return
	}
	message := sprintf(format, args)
	if path := v.Path(); path != "" {
		message = printable(path) + ": " + message
	}
	*first = &Error{Status: http.StatusBadRequest, Message: message}
}

// Notice tells the client of something that was dropped, once. It treats args as Fail does.
func (r *Reading) Notice(format string, args ...any) {
	if r.err == nil {
		r.Notices = withNotice(r.Notices, format, args)
	}
}

// Want returns v, which must be null or of that kind.
func (r *Reading) Want(v span.Value, kind span.Kind) span.Value {
	if v.Set() && v.Kind() != kind {
		r.Fail(v, "must be %v, not %v", kind, v.Kind())
		return span.Value{}
	}
	return v
}

// Need returns a member that the object must have.
func (r *Reading) Need(object span.Value, name string, kind span.Kind) span.Value {
	v := object.Get(name)
	if !v.Set() {
		r.Want(object, span.Object)
		r.Fail(object, "%s is required", name)
	}
	return r.Want(v, kind)
}

// Text returns an object's optional string member.
func (r *Reading) Text(object span.Value, name string) span.Text {
	return r.Want(object.Get(name), span.String).Text()
}

// Name returns an optional string that names something.
func (r *Reading) Name(v span.Value) string {
	const longestSpelling = maxName * len(`\u0000`)
	written := len(r.Want(v, span.String).Text())
	if written <= longestSpelling {
		if name := v.String(); len(name) <= maxName {
			r.AddPieces(v, written/nameBytesPerPiece)
			return name
		}
	}
	r.Fail(v, "is longer than %d bytes", maxName)
	return ""
}

// Count returns an optional whole number, which must be from least to most.
func (r *Reading) Count(v span.Value, least, most int64) int64 {
	n, ok := v.Count()
	if v.Set() && (!ok || n < least || n > most) {
		r.Fail(v, "must be a whole number from %d to %d", least, most)
	}
	return n
}

// Cap returns an optional limit on tokens.
func (r *Reading) Cap(v span.Value) int64 { return r.Count(v, 1, math.MaxInt32) }

// Between returns an optional number as it was written, which must be from least to most.
func (r *Reading) Between(v span.Value, least, most float64) []byte {
	if r.Want(v, span.Number).Set() && (v.Float() < least || v.Float() > most) {
		r.Fail(v, "must be from %v to %v", least, most)
	}
	return v.Raw()
}

// Strings returns an optional array of strings as it was written, or nil if it is empty.
func (r *Reading) Strings(v span.Value) []byte {
	for item := range r.List(v) {
		if item.Kind() != span.String {
			r.Fail(item, "must be a string")
		}
	}
	if v.Empty() {
		return nil
	}
	return v.Raw()
}

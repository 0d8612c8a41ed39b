package dialect

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// Limits on a request.
const (
	MaxChoices = 128
	maxFields  = 256 // top-level members
	maxName    = 1024
	maxNotices = 16
)

// Reading builds a Request for a dialect's reader. It keeps the first error, so
// that a reader goes on without checking each step.
type Reading struct {
	*Request
	err     *Error
	scratch *span.Doc
	tools   map[string]*Tool
	dropped []string // tools that cannot run here
	// lastAnswer is the index after the last assistant message and its results.
	lastAnswer int
}

// Read parses body, and has read fill in a Request from it.
func Read(body []byte, read func(r *Reading, root span.Value)) (*Request, error) {
	doc, scratch := span.Borrow(), span.Borrow()
	defer doc.Return()
	defer scratch.Return()
	root, err := doc.Parse(body)
	if err != nil {
		return nil, &Error{Status: http.StatusBadRequest, Message: "the request body is not usable JSON: " + err.Error()}
	}
	r := &Reading{Request: &Request{Choices: 1}, scratch: scratch}
	if r.checkRoot(root); r.err == nil {
		r.Model = r.Name(r.Need(root, "model", span.String))
		r.Stream = r.Want(root.Get("stream"), span.Bool).True()
		r.Temperature = r.Between(root.Get("temperature"), 0, 2)
		r.TopP = r.Between(root.Get("top_p"), 0, 1)
		read(r, root)
		r.finish(root)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.Request, nil
}

func (r *Reading) checkRoot(root span.Value) {
	if root.Kind() != span.Object {
		r.Fail(root, "the request body must be a JSON object")
	}
	seen := make(map[string]bool, 8)
	for key := range root.Members() {
		name := key.String()
		if seen[name] {
			r.Fail(key, "is given twice")
			return
		}
		if seen[name] = true; len(seen) > maxFields {
			r.Fail(root, "the request has more than %d fields", maxFields)
			return
		}
	}
}

func (r *Reading) finish(root span.Value) {
	if len(r.Messages) == 0 && !r.Embeds {
		r.Fail(root.Get("messages").Or(root.Get("input")), "at least one message is required")
	}
	r.checkToolChoice(root.Get("tool_choice"))
	for _, t := range r.Tools {
		if !t.Deferred {
			r.ToolBytes += t.size()
		}
	}
	for i := range r.Messages {
		for _, p := range r.Messages[i].Parts {
			if p.Kind == ToolPart {
				r.ToolBytes += p.Tool.size()
			}
			if p.Kind == ImagePart || p.Kind == LinkPart {
				r.Images++
				r.MediaBytes += len(p.Text)
			}
		}
	}
}

// Fail refuses the request because of v. Strings among args are cut short and made printable.
func (r *Reading) Fail(v span.Value, format string, args ...any) {
	refuse(&r.err, v, format, args)
}

// Untranslatable is Fail for what Anthropic may take though nothing else does:
// a Messages request is refused only by the servers that would translate it.
func (r *Reading) Untranslatable(v span.Value, format string, args ...any) {
	if r.Native == nil {
		r.Fail(v, format, args...)
	}
	refuse(&r.NativeOnly, v, format, args)
}

func refuse(first **Error, v span.Value, format string, args []any) {
	if *first != nil {
		return
	}
	*first = &Error{Status: http.StatusBadRequest, Message: sprintf(format, args)}
	if path := v.Path(); path != "" {
		(*first).Message = printable(path) + ": " + (*first).Message
	}
}

// Notice tells the client of something that was dropped, once. It treats args as Fail does.
func (r *Reading) Notice(format string, args ...any) {
	r.Notices = withNotice(r.Notices, format, args)
}

func withNotice(notices []string, format string, args []any) []string {
	if len(notices) == maxNotices {
		return notices
	}
	if notice := sprintf(format, args); !slices.Contains(notices, notice) {
		return append(slices.Clip(notices), notice)
	}
	return notices
}

func sprintf(format string, args []any) string {
	safe := slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case string, span.Value, span.Text:
			safe[i] = printable(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, safe...)
}

func printable(s string) string {
	return strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return '?'
		}
		return c
	}, s[:min(len(s), 120)])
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
	name := r.Want(v, span.String).String()
	if len(name) > maxName {
		r.Fail(v, "is longer than %d bytes", maxName)
	}
	return name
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
	for item := range r.Want(v, span.Array).Items() {
		if item.Kind() != span.String {
			r.Fail(item, "must be a string")
		}
	}
	if v.Empty() {
		return nil
	}
	return v.Raw()
}

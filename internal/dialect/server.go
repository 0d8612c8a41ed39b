package dialect

import "launchpad/internal/base/repair"

// Server is a dialect as an engine or a provider speaks it.
type Server interface {
	// Path follows the server's base URL, which ends in its API's version.
	Path() string
	// Check says what becomes of req on this server, or refuses it with an *Error.
	Check(req *Request) (Fit, error)
	// AppendRequest appends the body of one attempt at req, which it does not change.
	AppendRequest(dst []byte, req *Request, s Sending) []byte
	// NewReader starts to read the answer to an attempt, for the client's writer.
	NewReader(w Writer, s Sending) Reader
	// ReadError reads an answer whose status is not 200.
	ReadError(status int, body []byte) *Error
}

// Fit is what becomes of a request on one server.
type Fit struct {
	// Notices name what is dropped.
	Notices []string
	// Repairs is what is mended in the request for this server.
	Repairs repair.List
	// Unbounded names something that is sent on and has no upper bound on its cost.
	Unbounded string
	// Searches is the most web searches that the provider may run, and bill, by itself.
	Searches int64
	// PDF is true if a PDF is sent on. A few of its bytes can hold many tokens.
	PDF bool
	// Class is the service class that is asked for, such as "priority", or "" for the standard one.
	Class string
}

// Notice names something that is dropped, once. Strings among args are cut short and made printable.
func (f *Fit) Notice(format string, args ...any) { f.Notices = withNotice(f.Notices, format, args) }

// Unbind names something whose cost has no bound, unless something is named already.
func (f *Fit) Unbind(what string) {
	if f.Unbounded == "" {
		f.Unbounded = printable(what)
	}
}

// Reader reads one answer, streamed or whole, and appends what the client's
// writer makes of it to dst. Its errors are *Error.
type Reader interface {
	// Feed reads the next bytes of a stream, which may be split anywhere.
	Feed(dst, data []byte) ([]byte, error)
	// Whole reads an answer that was not streamed.
	Whole(dst, body []byte) ([]byte, error)
	// Finish says how the answer ended, and fails if it was cut short.
	Finish(dst []byte) ([]byte, End, error)
	// Cut takes the place of Finish for an answer that has run past its cap. It
	// ends the answer now as HitCap, and closes an open call as CallCut.
	Cut(dst []byte) ([]byte, End)
	// Started reports whether the writer has been given content.
	Started() bool
	// Done reports whether the writer has been given all of the answer.
	Done() bool
	// Usage returns the latest counts that were reported.
	Usage() Usage
	// Generated estimates the output tokens so far, for when no count came.
	Generated() int64
	// LeastOutput is a lower bound on the output tokens so far, of all choices
	// together. It goes by the content, and never by the counts that were reported.
	LeastOutput() int64
	// RawUsage is what Usage was read from: see Reports.
	RawUsage() string
}

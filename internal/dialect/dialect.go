// Package dialect holds the neutral forms that every wire dialect is read into
// and written from. Its subpackages are the dialects: bytes in, bytes out, and
// no HTTP.
package dialect

// Completions is the name of the dialect in which a model continues a text.
const Completions = "completions"

// Codec is a dialect as a client speaks it.
type Codec interface {
	// Name is such as "messages", "chat" or "embeddings".
	Name() string
	// ReadRequest validates body in one pass. The request's spans point into
	// body. Its error is an *Error.
	ReadRequest(body []byte) (*Request, error)
	// NewWriter starts the answer to req, streamed if req asked for that. The
	// writer keeps no span of the request's body.
	NewWriter(req *Request, head Head) Writer
	// Refuse renders an error that comes before any of the answer.
	Refuse(e *Error) Refusal
}

// Head is what an answer says about itself.
type Head struct {
	ID      string // the request's id, without a dialect's prefix
	Model   string
	Created int64 // Unix seconds
}

// Writer renders one answer. Each method appends to dst. A writer for a client
// that is not streaming appends nothing but white space until Close or Fail.
type Writer interface {
	// Event renders one piece of content. It never renders the finish reason
	// or anything that follows it: those wait for Close.
	Event(dst []byte, e *Event) []byte
	// Heartbeat renders something that keeps a waiting client from timing out.
	Heartbeat(dst []byte) []byte
	// Close ends the answer as a success.
	Close(dst []byte, end End) []byte
	// Fail ends an answer whose status line has already been sent.
	Fail(dst []byte, e *Error) []byte
}

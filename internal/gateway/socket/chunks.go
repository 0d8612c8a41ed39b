package socket

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strconv"
)

type connKey struct{}

// Remember is the http.Server.ConnContext that Flusher needs.
func Remember(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// Flusher sends the parts of an answer that has no Content-Length, each at once. Once
// net/http has begun a chunked body, further chunks go straight to the connection,
// past the two buffers and six layers that would otherwise see every token.
type Flusher struct {
	conn  net.Conn // nil unless the answer will be chunked
	begun bool
}

// FlusherFor is for the server's own answer to r. The zero Flusher serves any other writer.
func FlusherFor(r *http.Request) (f Flusher) {
	if r.ProtoMajor == 1 && r.ProtoMinor == 1 {
		f.conn, _ = r.Context().Value(connKey{}).(net.Conn)
	}
	return f
}

// Send writes p, overwrites it, and returns its memory for reuse. Nothing may be left
// unflushed in w. It reports no error, since the server cancels the request's context when a write fails.
func (f *Flusher) Send(w http.ResponseWriter, p []byte) []byte {
	if f.begun && f.conn != nil && len(p) > 0 { // an empty chunk would end the body
		var size [16 + len("\r\n")]byte
		p = append(slices.Insert(p, 0, append(strconv.AppendInt(size[:0], int64(len(p)), 16), "\r\n"...)...), "\r\n"...)
		if _, err := f.conn.Write(p); err == nil {
			return p[:0]
		}
		_ = f.conn.Close() // the write below then sends nothing, and tells the server
	}
	_, _ = w.Write(p)
	f.begun = http.NewResponseController(w).Flush() == nil
	return p[:0]
}

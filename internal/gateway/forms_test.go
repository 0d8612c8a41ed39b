package gateway

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnAnswerIsReadHoweverItIsLabelledOrCompressed(t *testing.T) {
	gzipped := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	deflated := func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }
	for name, c := range map[string]struct {
		contentType, encoding string
		compress              func(io.Writer) io.WriteCloser
	}{
		"as plain text": {"text/plain", "gzip", gzipped},
		"as JSON":       {"application/json", "gzip", gzipped},
		"x-gzip":        {"", "x-gzip", gzipped},
		"deflate":       {"", "Deflate", deflated},
	} {
		b := newBoxOn(t, behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path != "/v1/chat/completions" {
				next.ServeHTTP(w, r)
				return
			}
			plain := httptest.NewRecorder()
			next.ServeHTTP(plain, r)
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Content-Encoding", c.encoding)
			packed := c.compress(w)
			_, _ = plain.Body.WriteTo(packed)
			_ = packed.Close()
		}))
		for _, stream := range []bool{true, false} {
			got := b.serve(turn("hi", 10, stream))
			if !strings.Contains(got.Body.String(), "Hello") || len(got.row.Attempts) != 1 {
				t.Errorf("%s, streaming %v: %d tries gave %s", name, stream, len(got.row.Attempts), got.Body)
			}
		}
	}
}

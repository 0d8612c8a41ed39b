package enginetest

import (
	"bytes"
	"io"
	"log"
	"net/http"
)

// abortIfAsked carries out Child.AbortOn, and leaves the request's body to be read again.
func (c Child) abortIfAsked(r *http.Request) {
	if c.AbortOn == "" {
		return
	}
	body, _ := io.ReadAll(r.Body)
	if bytes.Contains(body, []byte(c.AbortOn)) {
		log.Fatal("aborted by a request")
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
}

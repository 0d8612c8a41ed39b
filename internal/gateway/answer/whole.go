package answer

import (
	"net/http"
	"strconv"

	"launchpad/internal/dialect"
)

// Refuse answers with an error in the client's dialect.
func Refuse(w http.ResponseWriter, codec dialect.Codec, failure *dialect.Error) {
	refusal := codec.Refuse(failure)
	for name, value := range refusal.Header {
		w.Header().Set(name, value)
	}
	WriteJSON(w, refusal.Status, refusal.Body)
}

// WriteJSON answers with a body that is ready.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // It fails only when the client has left.
}

package httpapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/endpoint"
)

// timedWriter records the read deadlines that are set.
type timedWriter struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (w *timedWriter) SetReadDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

// Over HTTP/2, a body ends when its stream does, whatever length it declares.
func TestAnHTTP2BodyThatIsDeclaredEmptyHasATimeLimit(t *testing.T) {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.ProtoMajor = 2
	w := &timedWriter{ResponseRecorder: httptest.NewRecorder()}
	GuardUploads(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if w.deadline.IsZero() {
			t.Error("the handler could wait for the body for ever")
		}
	})).ServeHTTP(w, r)
}

func TestARefusalOverHTTP2EndsAtOnceAndKeepsTheConnection(t *testing.T) {
	server := httptest.NewUnstartedServer(GuardUploads(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Peer", r.RemoteAddr)
		refuseUnread(w, r, endpoint.Chat.Codec(), &dialect.Error{Status: http.StatusUnauthorized, Message: "no key"})
	})))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	peers := map[string]bool{}
	for range 2 {
		unsent, _ := io.Pipe()
		began := time.Now()
		resp, err := server.Client().Post(server.URL, "application/json", unsent)
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || time.Since(began) >= uploadStall {
			t.Errorf("after %s: %d, %s, %v", time.Since(began), resp.StatusCode, text, err)
		}
		_ = unsent.Close()
		_ = resp.Body.Close()
		peers[resp.Header.Get("Peer")] = true
	}
	if len(peers) != 1 {
		t.Errorf("the requests took %d connections", len(peers))
	}
}

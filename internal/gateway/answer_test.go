package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/meter"
)

func begun(stream bool) (*answer, *httptest.ResponseRecorder) {
	w := httptest.NewRecorder()
	a := newAnswer(w, messages.Codec{})
	a.begin(&dialect.Request{Stream: stream, Choices: 1}, meter.NewID(time.Now()), time.Now().Add(headerWait))
	return a, w
}

// after lets the bubble's clock run, and returns what the client has by then.
func after(d time.Duration, a *answer, w *httptest.ResponseRecorder) string {
	time.Sleep(d)
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	return w.Body.String()
}

func TestALateErrorKeepsItsStatusWhileTheEngineHasNotAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, w := begun(true)
		after(headerWait-time.Second, a, w)
		a.close(dialect.End{}, dialect.TooLong(40_000, 32_768))
		if w.Code != http.StatusBadRequest {
			t.Errorf("status %d: %s", w.Code, w.Body)
		}
	})
}

func TestALongPrefillIsCoveredByHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, w := begun(true)
		a.accepted()
		if got := after(6*time.Minute, a, w); strings.Count(got, "event: ping") < 30 || w.Header().Get("X-Accel-Buffering") != "no" {
			t.Errorf("got %v %s", w.Header(), got)
		}
		a.close(dialect.End{}, ErrShutdown)
		if ended := w.Body.String(); !strings.Contains(ended, "event: error") || after(time.Minute, a, w) != ended {
			t.Errorf("got %s", w.Body)
		}
	})
}

func TestAnAnswerOpensBeforeTheClientGivesUp(t *testing.T) {
	for _, stream := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			a, w := begun(stream)
			if got := after(headerWait+2*heartbeat, a, w); got == "" || !stream && strings.TrimSpace(got) != "" {
				t.Errorf("streaming %v: got %q", stream, got)
			}
			a.close(dialect.End{}, nil)
		})
	}
}

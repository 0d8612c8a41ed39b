package answer

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/budget"
	"launchpad/meter"
)

func begun(stream bool) (*Answer, *httptest.ResponseRecorder) {
	w := httptest.NewRecorder()
	a := New(w, messages.Codec{}, budget.New(64<<20).Reserve("ci"), func() {})
	a.Begin(Start{Request: &dialect.Request{Stream: stream, Choices: 1}, ID: meter.NewID(time.Now()), OpenBy: time.Now().Add(HeaderWait)})
	return a, w
}

// after lets the bubble's clock run, and returns what the client has by then.
func after(d time.Duration, a *Answer, w *httptest.ResponseRecorder) string {
	time.Sleep(d)
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	return w.Body.String()
}

func TestALateErrorKeepsItsStatusWhileTheEngineHasNotAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, w := begun(true)
		after(HeaderWait-time.Second, a, w)
		a.Fail(dialect.TooLong(40_000, 32_768))
		if w.Code != http.StatusBadRequest {
			t.Errorf("status %d: %s", w.Code, w.Body)
		}
	})
}

func TestALongPrefillIsCoveredByHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, w := begun(true)
		a.Accepted()
		if got := after(6*time.Minute, a, w); strings.Count(got, "event: ping") < 30 || w.Header().Get("X-Accel-Buffering") != "no" {
			t.Errorf("got %v %s", w.Header(), got)
		}
		a.Fail(budget.ErrExhausted)
		if ended := w.Body.String(); !strings.Contains(ended, "event: error") || after(time.Minute, a, w) != ended {
			t.Errorf("got %s", w.Body)
		}
	})
}

func TestAnAnswerOpensBeforeTheClientGivesUp(t *testing.T) {
	for _, stream := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			a, w := begun(stream)
			if got := after(HeaderWait+2*Heartbeat, a, w); got == "" || !stream && strings.TrimSpace(got) != "" {
				t.Errorf("streaming %v: got %q", stream, got)
			}
			a.Close(dialect.End{})
		})
	}
}

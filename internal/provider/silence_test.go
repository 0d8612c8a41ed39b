package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// trickle sends a byte each nine minutes, so many times, and then nothing.
type trickle int

func (n trickle) RoundTrip(req *http.Request) (*http.Response, error) {
	r, w := io.Pipe()
	go func() {
		for range n {
			time.Sleep(9 * time.Minute)
			_, _ = w.Write([]byte("x"))
		}
		<-req.Context().Done()
		w.CloseWithError(context.Cause(req.Context()))
	}()
	return &http.Response{Body: r}, nil
}

func TestASlowAnswerGoesOnAndASilentOneFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		resp, _ := send(trickle(3), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil))
		defer resp.Body.Close()
		if data, err := io.ReadAll(resp.Body); string(data) != "xxx" || !errors.Is(err, errSilent) || time.Since(began) != 37*time.Minute {
			t.Errorf("read %q, then %v after %v", data, err, time.Since(began))
		}
	})
}

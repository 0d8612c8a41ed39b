package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// longestSilence is what the providers' own SDKs wait. A model can reason for minutes and send nothing.
const longestSilence = 10 * time.Minute

var errSilent = errors.New("the provider sent nothing for " + longestSilence.String())

// send makes a call that fails if its provider falls silent, before its answer or within it.
func send(through http.RoundTripper, req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &timedBody{cancel: cancel, timer: time.AfterFunc(longestSilence, func() { cancel(errSilent) })}
	resp, err := through.RoundTrip(req.WithContext(ctx))
	if err != nil {
		body.stop()
		return nil, err
	}
	body.ReadCloser = resp.Body
	resp.Body = body
	return resp, nil
}

// timedBody cancels its request when a read waits for longestSilence.
type timedBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func (w *timedBody) Read(p []byte) (int, error) {
	w.timer.Reset(longestSilence)
	return w.ReadCloser.Read(p)
}

func (w *timedBody) Close() error {
	defer w.stop()
	return w.ReadCloser.Close()
}

func (w *timedBody) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

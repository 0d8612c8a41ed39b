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
	body := &watched{cancel: cancel, alarm: time.AfterFunc(longestSilence, func() { cancel(errSilent) })}
	resp, err := through.RoundTrip(req.WithContext(ctx))
	if err != nil {
		body.stop()
		return nil, err
	}
	body.ReadCloser, resp.Body = resp.Body, body
	return resp, nil
}

type watched struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
	alarm  *time.Timer
}

func (w *watched) Read(p []byte) (int, error) {
	w.alarm.Reset(longestSilence)
	return w.ReadCloser.Read(p)
}

func (w *watched) Close() error {
	defer w.stop()
	return w.ReadCloser.Close()
}

func (w *watched) stop() {
	w.alarm.Stop()
	w.cancel(nil)
}

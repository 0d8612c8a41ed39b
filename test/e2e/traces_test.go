package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestACollectorThatHangsHoldsUpNoRequestAndIsReported(t *testing.T) {
	t.Parallel()
	refuse := make(chan struct{})
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-refuse:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(collector.Close)
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.New(t, harness.Attached(engine.URL))
	d.Env = append(d.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1")
	d.Launch()
	d.AwaitReady()
	key := d.Client("ci")
	for range 10 {
		want(t, d.Do(http.MethodPost, chatPath, key, chatOf(1)), http.StatusOK)
	}
	close(refuse)
	harness.Eventually(t, "the warning", func() bool {
		return strings.Contains(d.Admin(http.MethodGet, "/status/attention", nil).Body, "are not exported")
	})
	d.Signal(syscall.SIGTERM)
	equal(t, "the exit status", d.Wait(), 0)
	equal(t, "the warnings in the log", strings.Count(d.Output(), "traces cannot be exported"), 1)
}

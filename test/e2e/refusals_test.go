package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestBadRequestsAreRefusedInTheirDialectAndCostNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	hello := turn("hello", 10, true)
	for path, marker := range map[string]string{messagesPath: `"type":"error"`, chatPath: `"param":`} {
		want(t, b.Do(http.MethodPost, path, "", hello), http.StatusUnauthorized, marker, "no API key")
		want(t, b.Do(http.MethodPost, path, "lp_wrong", hello), http.StatusUnauthorized, marker, "not known")
		want(t, b.Do(http.MethodPost, path, harness.AdminToken, hello), http.StatusUnauthorized, marker)
		want(t, b.post(path, hello[:30]), http.StatusBadRequest, marker, "JSON")
		want(t, b.post(path, ""), http.StatusBadRequest, marker)
		want(t, b.post(path, turn(strings.Repeat("x", 33<<20), 10, false)), http.StatusRequestEntityTooLarge, marker, "32 MB")
		want(t, b.post(path, strings.Replace(hello, "coder", "missing", 1)), http.StatusNotFound, marker, "missing", "coder")
		want(t, b.post(path, hello, "Content-Encoding", "br"), http.StatusUnsupportedMediaType, marker)
		want(t, b.post("/v1"+path, hello), http.StatusNotFound, marker, "base URL")
	}
	want(t, b.Do(http.MethodGet, "/v1/models", "", nil), http.StatusUnauthorized)
	equal(t, "usage", b.Usage("ci"), harness.Usage{Cost: "0"})
	equal(t, "requests to the engine", len(b.engine.Requests()), 0)
}

func TestCompressedBodiesAreReadWithinTheSameLimit(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	for size, status := range map[int]int{10: http.StatusOK, 33 << 20: http.StatusRequestEntityTooLarge} {
		body := []byte(turn(strings.Repeat("x", size), 10, false))
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(body)
		must(t, w.Close())
		want(t, b.post(chatPath, zipped.String(), "Content-Encoding", "gzip"), status)
		encoder, _ := zstd.NewWriter(nil)
		want(t, b.post(chatPath, string(encoder.EncodeAll(body, nil)), "Content-Encoding", "zstd"), status)
	}
}

func TestAStartThatCannotWorkSaysWhy(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()
	fails := func(config, variable string, texts ...string) {
		t.Helper()
		d := harness.New(t, config)
		d.Env = append(d.Env, variable)
		out, err := d.Command("serve", "--config", d.ConfigFile).CombinedOutput()
		for _, text := range texts {
			if err == nil || !strings.Contains(string(out), text) {
				t.Errorf("%v: %q is not in %s", err, text, out)
			}
		}
	}
	fails("lisen: 127.0.0.1:1", "A=b", "launchpad.yaml", "lisen")
	fails("", fmt.Sprint("LAUNCHPAD_LISTEN=", busy.Addr()), busy.Addr().String(), "in use")
	fails("", "LAUNCHPAD_STATE_DIR="+b.StateDir, b.StateDir, "another launchpad")
	want(t, b.post(chatPath, turn("still here?", 10, false)), http.StatusOK)
}

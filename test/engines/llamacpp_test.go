//go:build agents

package engines

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

var tinyGGUF = filepath.Join(harness.Root(), "testdata", "tiny.gguf")

func TestLlamaServer(t *testing.T) {
	enginetest.Program(t, "llama-server")
	d := StartDaemon(t)
	MustDeploy(t, d, engine.Spec{Engine: driver.LlamaCpp, Source: tinyGGUF, ContextTokens: window, Args: []string{"-t", "1"}})
	contract{daemon: d, reportsCache: true, countsTokens: true, endless: "Go on."}.run(t)
}

func TestLlamaServerEmbedsAWholeWindow(t *testing.T) {
	enginetest.Program(t, "llama-server")
	for _, pooling := range []string{"mean", "last"} {
		d := StartDaemon(t)
		MustDeploy(t, d, engine.Spec{Engine: driver.LlamaCpp, Source: tinyGGUF, ContextTokens: 4096, Args: []string{"-t", "1", "--embeddings", "--pooling", pooling}})
		key := d.Client("indexer")
		for tokens, want := range map[int]int{4000: http.StatusOK, 5000: http.StatusBadRequest} {
			answer := d.Do(http.MethodPost, "/v1/embeddings", key, fmt.Sprintf(`{"model":"coder","input":%q}`, strings.Repeat("a", tokens)))
			if answer.Status != want {
				t.Errorf("%d tokens, pooled by %s: %d %.300s", tokens, pooling, answer.Status, answer.Body)
			}
		}
	}
}

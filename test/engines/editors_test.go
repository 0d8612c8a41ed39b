//go:build agents

package engines

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// serveFromFile starts a daemon whose one model, coder, has settings that only the config file may give.
func serveFromFile(t *testing.T, settings string) *harness.Daemon {
	t.Helper()
	d := harness.New(t, "models:\n  - {name: coder, context_tokens: 2048, "+settings+"}\n")
	d.Env = append(d.Env, VLLMEnv()...)
	d.Launch()
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		switch status := d.Admin(http.MethodGet, "/models/coder", nil); engine.State(status.Get("state").Str) {
		case engine.StateReady:
			return d
		case engine.StateFailed:
			t.Fatal(status.Body)
		default:
		}
	}
	t.Fatal("the model did not load")
	return nil
}

// continueStops are about as many as Continue sends.
var continueStops = []string{"<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<file_sep>", "<|endoftext|>", "</fim_middle>", "</code>", "/src/", "#- coding: utf-8", "```"}

// checkInfill relies on a tokenizer that has a token for each byte, and one for each of Qwen's three markers.
func checkInfill(t *testing.T, d *harness.Daemon, key string) {
	t.Helper()
	for name, c := range map[string]struct {
		fields map[string]any
		tokens int64
	}{
		"a plain prompt": {map[string]any{"prompt": "abc"}, 3},
		"a suffix":       {map[string]any{"prompt": "abc", "suffix": "de"}, 8},
		"Continue's":     {map[string]any{"prompt": "<fim_prefix>abc<fim_suffix>de<fim_middle>", "stop": continueStops}, 8},
		"Zed's":          {map[string]any{"prompt": "<|fim_prefix|>abc<|fim_suffix|>de<|fim_middle|>", "stop": []string{"<|endoftext|>"}}, 8},
	} {
		c.fields["model"] = "coder"
		c.fields["max_tokens"] = 4
		answer := d.Do(http.MethodPost, "/v1/completions", key, c.fields)
		if answer.Get("usage.prompt_tokens").Int() != c.tokens || answer.Get("usage.completion_tokens").Int() == 0 {
			t.Errorf("%s: want a prompt of %d tokens, got %d %s", name, c.tokens, answer.Status, answer.Body)
		}
	}
}

func complete(d *harness.Daemon, key, model, prompt string) harness.Response {
	return d.Do(http.MethodPost, "/v1/completions", key, map[string]any{"model": model, "prompt": prompt, "max_tokens": 8, "temperature": 0})
}

func TestLlamaServerFillsInTheMiddleAndHasAdapters(t *testing.T) {
	enginetest.Program(t, "llama-server")
	testdata := filepath.Join(harness.Root(), "testdata")
	d := serveFromFile(t, fmt.Sprintf("engine: llamacpp, source: %q, args: [-t, '1', --lora-init-without-apply, --lora, %q]",
		filepath.Join(testdata, "tiny-infill.gguf"), filepath.Join(testdata, "tiny-adapter.gguf")))
	key := d.Client("typist")
	checkInfill(t, d, key)

	var texts []string
	for _, model := range []string{"coder", "tiny-adapter", "coder"} {
		texts = append(texts, complete(d, key, model, "hello").Get("choices.0.text").Str)
	}
	if texts[0] == texts[1] || texts[0] != texts[2] || texts[1] == "" {
		t.Errorf("the model, its adapter and the model again said %q", texts)
	}

	secret := strings.Repeat("secret ", 100)
	complete(d, key, "coder", secret)
	if probe := complete(d, d.Client("prober"), "coder", secret); probe.Get("usage.prompt_tokens_details.cached_tokens").Raw != "0" {
		t.Errorf("another client's prompt was found in the cache: %s", probe.Body)
	}
}

func TestVLLMFillsInTheMiddleAndHasAdapters(t *testing.T) {
	d := serveFromFile(t, fmt.Sprintf("engine: vllm, source: %q, host_cache_gb: 0, args: [--enable-lora, --lora-modules, %q]", AgentModel(t), "sql="+t.TempDir()))
	key := d.Client("typist")
	checkInfill(t, d, key)
	for model, want := range map[string]string{"coder": "", "sql": "sql"} {
		if answer := complete(d, key, model, Script("ADAPTER")); answer.Status != http.StatusOK || answer.Get("choices.0.text").Str != want {
			t.Errorf("%s: %d %s", model, answer.Status, answer.Body)
		}
	}
	if answer := complete(d, key, "coder", strings.Repeat("a", 3000)); answer.Get("error.code").Str != "context_length_exceeded" {
		t.Errorf("a prompt past the window: %d %s", answer.Status, answer.Body)
	}
}

func checkRerank(t *testing.T, spec engine.Spec) {
	t.Helper()
	d := StartDaemon(t)
	spec.ContextTokens = 2048
	if detail := MustDeploy(t, d, spec).Get("deployment.smoke_test.0.detail").Str; !strings.Contains(detail, "reranks") {
		t.Errorf("the smoke test says: %s", detail)
	}
	key := d.Client("indexer")
	rerank := func(documents ...string) harness.Response {
		return d.Do(http.MethodPost, "/v1/rerank", key, map[string]any{"model": "coder", "query": "abc", "documents": documents})
	}
	answer := rerank("d", "efg", strings.Repeat("h", 1500))
	scores := answer.Get("results.#.relevance_score").Array()
	if len(scores) != 3 || scores[0].Num < scores[1].Num || scores[1].Num < scores[2].Num {
		t.Fatalf("%d %s", answer.Status, answer.Body)
	}
	// The query is read once with each document.
	if tokens := d.Usage("indexer").Fresh; tokens < 3*3+1504 || tokens != answer.Get("usage.total_tokens").Int() {
		t.Errorf("the ledger has %d tokens for %s", tokens, answer.Body)
	}
	if answer := rerank(strings.Repeat("h", 3000)); answer.Status != http.StatusBadRequest {
		t.Errorf("a document past the window: %d %s", answer.Status, answer.Body)
	}
	if answer := d.Do(http.MethodPost, "/v1/embeddings", key, `{"model":"coder","input":"a"}`); !strings.Contains(answer.Body, "only reranks") {
		t.Errorf("embeddings: %d %.200s", answer.Status, answer.Body)
	}
}

func TestLlamaServerReranks(t *testing.T) {
	enginetest.Program(t, "llama-server")
	checkRerank(t, engine.Spec{Engine: driver.LlamaCpp, Source: tinyGGUF, Args: []string{"-t", "1", "--reranking"}})
}

func TestVLLMReranks(t *testing.T) {
	checkRerank(t, engine.Spec{Engine: driver.VLLM, Source: makeModel(t, "--reranker")})
}

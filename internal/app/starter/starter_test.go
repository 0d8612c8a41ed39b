package starter

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/configs"
	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/gpu"
)

var (
	safetensors = map[string]string{"config.json": "{}", "model.safetensors": "w"}
	repos       = hubtest.Repos{
		"Qwen/Qwen3-1.7B-GGUF":        {"Qwen3-1.7B-Q8_0.gguf": "w"},
		"Qwen/Qwen3-4B-Instruct-2507": safetensors,
		"Qwen/Qwen2.5-1.5B-Instruct":  safetensors,
	}
)

// machine has the programs on PATH, and a GPU unless gigabytes is 0.
func machine(t *testing.T, gigabytes uint64, programs ...string) func(context.Context) gpu.Snapshot {
	bin := t.TempDir()
	for _, name := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	return func(context.Context) (s gpu.Snapshot) {
		if gigabytes > 0 {
			s.Devices = []gpu.Device{{MemoryTotalBytes: new(gigabytes * 1e9)}}
		}
		return s
	}
}

func TestTheModelSuitsTheMachineAndTheSecondStartIsOffline(t *testing.T) {
	for want, gigabytes := range map[string]uint64{"llamacpp qwen3-1.7b": 0, "vllm qwen2.5-1.5b": 8, "vllm qwen3-4b": 80} {
		t.Run(want, func(t *testing.T) {
			server, state, gpus := hubtest.Serve(t, repos), t.TempDir(), machine(t, gigabytes, "vllm", "llama-server")
			for _, first := range []bool{true, false} {
				var said bytes.Buffer
				spec, err := prepare(t.Context(), state, &said, gpus)
				if err != nil || spec.Engine+" "+spec.Name != want || strings.Contains(said.String(), "100%") != first {
					t.Fatalf("first %v: %+v, %v, saying %q", first, spec, err, &said)
				}
				server.Close()
			}
		})
	}
}

func TestOnlyARefusalFallsBackToALesserModel(t *testing.T) {
	for status, fallsBack := range map[int]bool{http.StatusForbidden: true, http.StatusBadGateway: false} {
		hubtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "Qwen3-4B") {
				w.WriteHeader(status)
				return
			}
			repos.ServeHTTP(w, r)
		}))
		var said bytes.Buffer
		spec, err := prepare(t.Context(), t.TempDir(), &said, machine(t, 80, "vllm"))
		if (err == nil) != fallsBack || (spec.Name == "qwen2.5-1.5b") != fallsBack || strings.Contains(said.String(), "refused") != fallsBack {
			t.Errorf("after %d: %+v, %v, saying %q", status, spec, err, &said)
		}
	}
}

func TestEveryCatalogModelIsAValidSpec(t *testing.T) {
	for _, m := range configs.Models() {
		if err := driver.Validate(driver.CatalogSpec(m)); err != nil || m.MemoryGB == 0 || m.ContextTokens == 0 {
			t.Errorf("%+v: %v", m, err)
		}
	}
}

func TestTheConvertedFallbackAnswersSensibly(t *testing.T) {
	state := os.Getenv("LAUNCHPAD_TEST_MODELS")
	if state == "" {
		t.Skip("downloads 300 MB; set LAUNCHPAD_TEST_MODELS to a folder to keep them in")
	}
	enginetest.Program(t, "llama-server")
	fleet, err := engine.NewFleet(engine.Options{StateDir: state})
	if err != nil {
		t.Fatal(err)
	}
	defer fleet.Close()
	choices := starters(driver.LlamaCpp)
	if err := fleet.Apply([]engine.Spec{driver.CatalogSpec(choices[len(choices)-1])}); err != nil {
		t.Fatal(err)
	}
	lease, err := fleet.Models()[0].Lease(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer lease.Release(false)
	resp, err := lease.Post(t.Context(), engine.Request{Path: "/v1/chat/completions",
		Body: []byte(`{"temperature":0,"max_tokens":12,"messages":[{"role":"user","content":"What is the capital of France?"}]}`)})
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); !bytes.Contains(answer, []byte("Paris")) {
		t.Errorf("it said %s", answer)
	}
}

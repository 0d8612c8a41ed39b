package driver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"launchpad/internal/dialect"
)

// A cannedServer answers each path with a fixed text, and counts the requests.
type cannedServer struct {
	mu      sync.Mutex
	answers map[string]string
	asked   map[string]int
}

func serveCanned(t *testing.T, answers map[string]string) (*cannedServer, *Client) {
	canned := &cannedServer{answers: answers, asked: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		canned.mu.Lock()
		defer canned.mu.Unlock()
		canned.asked[r.URL.Path]++
		answer, ok := canned.answers[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return canned, NewClient(server.URL, "", "")
}

func (s *cannedServer) set(path, answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[path] = answer
}

func (s *cannedServer) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[path]
}

func describe(t *testing.T, d *Driver, c *Client) Facts {
	t.Helper()
	facts, err := d.Describe(t.Context(), c, Spec{Name: "m"})
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

func TestAModelsFilesDecideWhatItIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		args  []string
		holds func(dialect.Profile) bool
	}{
		"vision": {map[string]string{"config.json": `{"vision_config":{}}`}, nil, func(p dialect.Profile) bool { return p.Vision }},
		"vision turned off": {
			map[string]string{"config.json": `{"vision_config":{}}`}, []string{"--limit-mm-per-prompt", `{"image": 0}`},
			func(p dialect.Profile) bool { return !p.Vision },
		},
		"gpt-oss": {
			map[string]string{"config.json": `{"model_type":"gpt_oss"}`}, nil,
			func(p dialect.Profile) bool { return p.Efforts["max"] == "high" && p.Efforts["none"] == "low" },
		},
		"Mistral": {
			map[string]string{"params.json": `{}`, "consolidated.safetensors": "", "tekken.json": "{}"}, nil,
			func(p dialect.Profile) bool { return p.EffortOnly && p.Template.Alternates },
		},
		"always thinking": {
			map[string]string{"config.json": `{}`, "chat_template.jinja": "{% if add_generation_prompt %}<think>"}, nil,
			func(p dialect.Profile) bool { return p.EffortOnly },
		},
		"a template in args": {
			map[string]string{"config.json": `{}`}, []string{"--chat-template", "{{ reasoning_effort }}"},
			func(p dialect.Profile) bool { return p.Efforts["medium"] == "medium" && !p.EffortOnly },
		},
	} {
		s := Spec{Engine: VLLM, Source: t.TempDir(), Args: c.args}
		c.files["model.safetensors"] = ""
		for file, text := range c.files {
			if err := os.WriteFile(filepath.Join(s.Source, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, client := serveCanned(t, map[string]string{})
		client.Launch = Launch{Spec: s, Checkpoint: vllmDriver.ReadCheckpoint(t.Context(), t.TempDir(), s)}
		if profile := describe(t, vllmDriver, client).Profile; !c.holds(profile) {
			t.Errorf("%s: got %+v", name, profile)
		}
	}
}

func TestAnAttachedServerIsAskedWhetherItSees(t *testing.T) {
	_, sglang := serveCanned(t, map[string]string{
		"/v1/models": `{"data":[{"id":"m","owned_by":"sglang"}]}`, "/server_info": `{}`, "/model_info": `{"has_image_understanding":true}`,
	})
	canned, vllm := serveCanned(t, map[string]string{
		"/v1/models": `{"data":[{"id":"m","owned_by":"vllm"}]}`, "/version": `{"version":"0.36.0"}`, "/tokenize": `{"tokens":[1]}`, "/v1/chat/completions": `{}`,
	})
	for _, client := range []*Client{sglang, vllm, vllm} {
		if facts := describe(t, attachedDriver, client); !facts.Profile.Vision || facts.Profile.Efforts != nil {
			t.Errorf("%s: got %+v", facts.Server.Name, facts.Profile)
		}
	}
	if n := canned.count("/v1/chat/completions"); n != 1 {
		t.Errorf("vLLM was asked for %d tokens", n)
	}
}

func TestOllamaIsLoadedOnceAndItsWindowKept(t *testing.T) {
	canned, client := serveCanned(t, map[string]string{
		"/v1/models": `{"data":[{"id":"m"}]}`, "/api/version": `{"version":"0.24.0"}`, "/api/show": `{"capabilities":["thinking"]}`, "/api/generate": `{}`,
	})
	for _, step := range []struct {
		running string
		want    int64
	}{{`{"name":"m","context_length":8192}`, 8192}, {"", 8192}, {`{"name":"m","context_length":32768}`, 32768}, {"", 32768}} {
		canned.set("/api/ps", `{"models":[`+step.running+`]}`)
		if facts := describe(t, attachedDriver, client); facts.ContextTokens != step.want || facts.Profile.Efforts["none"] != "none" {
			t.Errorf("with %q running: got %+v", step.running, facts)
		}
	}
	if n := canned.count("/api/generate"); n != 1 {
		t.Errorf("it was loaded %d times", n)
	}
}

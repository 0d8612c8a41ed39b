package engine

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/process"
	"launchpad/engine/weights/hub/hubtest"
)

const (
	tinyModel = "../testdata/tiny.gguf"
	window    = 4096
)

var capable = enginetest.Options{OwnedBy: driver.VLLM, ContextTokens: window, Tokenize: true, Metrics: true}

// standIn is a program that takes a driver's flags and runs the fake.
func standIn(t *testing.T) string {
	path, argv := filepath.Join(t.TempDir(), "engine"), enginetest.Child{Options: capable}.Command(t)
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", strings.Join(argv[:3], "' '"))
	check(t, os.WriteFile(path, []byte(script), 0o700))
	return path
}

func TestEveryDriverKeepsTheContract(t *testing.T) {
	for name, makeSpec := range map[string]func(*testing.T) Spec{
		"vllm":    func(t *testing.T) Spec { return Spec{Engine: driver.VLLM, Source: t.TempDir(), Binary: standIn(t)} },
		"sglang":  func(t *testing.T) Spec { return Spec{Engine: driver.SGLang, Source: t.TempDir(), Binary: standIn(t)} },
		"command": func(t *testing.T) Spec { return child(t, enginetest.Child{Options: capable}) },
		"attached": func(t *testing.T) Spec {
			opts := capable
			opts.APIKey = "key"
			return Spec{Engine: driver.Attached, URL: enginetest.New(t, opts).URL + "/v1/ ", APIKey: "key\n"}
		},
		"real llama-server": func(t *testing.T) Spec {
			enginetest.Program(t, "llama-server")
			return Spec{Engine: driver.LlamaCpp, Source: tinyModel, ContextTokens: window, Args: []string{"-t", "1"}}
		},
		"real llama-server as a command": func(t *testing.T) Spec {
			program := enginetest.Program(t, "llama-server")
			return Spec{Engine: driver.Command, Command: []string{program, "-m", tinyModel, "-c", "4096", "-t", "1", "--metrics", "--port", "{port}"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			tooDeepForASocket := filepath.Join(t.TempDir(), strings.Repeat("d", process.MaxSocketPath))
			m := deploy(t, openFleet(t, Options{StateDir: tooDeepForASocket, ScrapeInterval: time.Millisecond}), makeSpec(t))
			if d := outcome(t, m); d.Stage != StageDone || len(d.Smoke) != 4 || d.Smoke[0].Verdict != VerdictPassed {
				t.Fatalf("got %+v", d)
			} else if strings.HasPrefix(name, "real") && d.Smoke[1].Verdict != VerdictPassed {
				t.Errorf("got %+v", d.Smoke[1])
			}
			keepsContract(t, m)
			m.Restart()
			keepsContract(t, m)
			if pid := pidOf(m); pid != 0 {
				check(t, syscall.Kill(pid, syscall.SIGKILL))
				check(t, withRetry(t.Context(), m))
				keepsContract(t, m)
			}
		})
	}
}

func keepsContract(t *testing.T, m *Model) {
	t.Helper()
	info := ready(t, m)
	if info.ContextTokens != window || info.Concurrency < 1 || info.Profile.StreamFields+info.Profile.StreamOptions == "" {
		t.Errorf("got %+v", info)
	}
	withTools := strings.Replace(hello, "{", `{"tools":[{"type":"function","function":{"name":"ls","description":"List","parameters":{"type":"object"}}}],`, 1)
	for _, body := range []string{hello, withTools} {
		count, err := m.CountTokens(t.Context(), []byte(body))
		check(t, err)
		answer, err := chat(t.Context(), m, body)
		if usage := gjson.Get(answer, "usage"); err != nil || usage.Get("prompt_tokens").Int() != count || !usage.Get("prompt_tokens_details.cached_tokens").Exists() {
			t.Errorf("counted %d, then %s: %v", count, answer, err)
		}
	}

	eventually(t, "its metrics", func() bool { return m.Status().Replicas[0].Occupancy != nil })
	if stream, err := chat(t.Context(), m, strings.Replace(hello, "{", `{"stream":true,"stream_options":{"include_usage":true},`, 1)); err != nil ||
		!strings.Contains(stream, `"completion_tokens"`) || !strings.HasSuffix(stream, "[DONE]\n\n") {
		t.Errorf("streamed %s: %v", stream, err)
	}

	l, err := m.Lease(t.Context(), "")
	check(t, err)
	defer l.Release(false)
	keyless := driver.NewClient(l.instance.client.BaseURL, l.instance.client.Socket, "")
	if _, err := keyless.Ask(t.Context(), "/v1/chat/completions", []byte(hello)); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("without the key: %v", err)
	}
}

func TestLlamaServerKeepsAConversationCachedAcrossOthers(t *testing.T) {
	enginetest.Program(t, "llama-server")
	for _, slots := range []int{1, 2} {
		m := start(t, Spec{Engine: driver.LlamaCpp, Source: tinyModel, ContextTokens: window, MaxConcurrency: slots, Args: []string{"-t", "1"}})
		cachedShare := func(system, user string) float64 {
			answer, err := chat(t.Context(), m, fmt.Sprintf(
				`{"max_tokens":1,"messages":[{"role":"system","content":%q},{"role":"user","content":%q}]}`, strings.Repeat(system, 400), user))
			check(t, err)
			return gjson.Get(answer, "usage.prompt_tokens_details.cached_tokens").Float() / gjson.Get(answer, "usage.prompt_tokens").Float()
		}
		cachedShare("agent ", "one")
		for _, other := range []string{"title ", "sub ", "third "} {
			cachedShare(other, "x")
		}
		if share := cachedShare("agent ", "two"); share < 0.98 {
			t.Errorf("with %d slots, %.2f of the prompt was cached", slots, share)
		}
		if logs := strings.Join(m.Logs(), "\n"); strings.Contains(logs, "agent agent") {
			t.Errorf("a prompt is in the logs:\n%s", logs)
		}
	}
}

func TestLlamaServerFailuresHavePlainCauses(t *testing.T) {
	enginetest.Program(t, "llama-server")
	for want, spec := range map[string]Spec{
		"bad flag":           {Source: tinyModel, Args: []string{"--no-such-flag"}},
		"or damaged weights": {Source: "../go.mod"},
		"missing weights":    {Source: "/no/such.gguf"},
		"/no/such/server":    {Source: tinyModel, Binary: "/no/such/server"},
	} {
		spec.Engine = driver.LlamaCpp
		if _, err := start(t, spec).Ready(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAHubModelShowsItsPullThenServes(t *testing.T) {
	repos := hubtest.Repos{
		"org/m":     {"m-Q8_0-00001-of-00002.gguf": "one", "m-Q8_0-00002-of-00002.gguf": "two"},
		"org/other": {"config.json": `{"model_type":"qwen3"}`, "huge.safetensors": "w"},
	}
	release := make(chan struct{})
	hubtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "00002-of") {
			<-release
		} else if strings.Contains(r.URL.Path, "huge") {
			t.Error("weights that cannot be converted were downloaded")
		}
		repos.ServeHTTP(w, r)
	}))
	m := start(t, Spec{Engine: driver.LlamaCpp, Source: "org/m:q8_0", Binary: standIn(t)})
	eventually(t, "half the pull", func() bool {
		s := m.Status()
		return s.State == StatePulling && s.Pull != nil && *s.Pull == Pull{3, 6}
	})
	close(release)
	ready(t, m)
	if !strings.Contains(m.Logs()[0], "00001-of-00002.gguf") || m.Status().Pull != nil {
		t.Errorf("started as %s", m.Logs()[0])
	}
	if _, err := start(t, Spec{Engine: driver.LlamaCpp, Source: "org/other", Binary: standIn(t)}).Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "needs GGUF") {
		t.Error(err)
	}
}

func TestEnginesInheritNoSecrets(t *testing.T) {
	for _, name := range []string{"LAUNCHPAD_ADMIN_TOKEN", "LAUNCHPAD_LISTEN", "NOTIFY_SOCKET", "WATCHDOG_USEC", "ANTHROPIC_API_KEY", "HF_TOKEN"} {
		t.Setenv(name, "ours-alone")
	}
	spec := child(t, enginetest.Child{})
	spec.Env = []string{"Mixed_Case={port}"}
	m := start(t, spec)
	ready(t, m)
	env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pidOf(m)))
	if err != nil || strings.Contains(string(env), "ours-alone") || !strings.Contains(string(env), "Mixed_Case=") {
		t.Errorf("the engine has one of our secrets, or not its own variable: %v", err)
	}
}

func TestLlamaServerSlotsCannotRunEachOtherOutOfRoom(t *testing.T) {
	enginetest.Program(t, "llama-server")
	for _, spec := range []Spec{{Args: []string{"-c", "2048"}}, {Args: []string{"-c", "4096"}, MaxConcurrency: 2}, {ContextTokens: 2048, Args: []string{"-np", "3"}}} {
		spec.Engine, spec.Source, spec.Args = driver.LlamaCpp, tinyModel, append(spec.Args, "-t", "1")
		m := start(t, spec)
		if info := ready(t, m); info.ContextTokens != 2048 {
			t.Errorf("%v: %+v", spec.Args, info)
		}
		var clients sync.WaitGroup
		for i := range m.Slots() {
			clients.Go(func() {
				body := fmt.Sprintf(`{"max_tokens":500,"ignore_eos":true,"messages":[{"role":"user","content":%q}]}`, strings.Repeat(fmt.Sprint(i), 1400))
				if answer, err := chat(t.Context(), m, body); err != nil || gjson.Get(answer, "usage.completion_tokens").Int() != 500 {
					t.Errorf("%v: %v", spec.Args, err)
				}
			})
		}
		clients.Wait()
	}
}

func TestLlamaServerShowsLifeWhileItAnswersInOnePiece(t *testing.T) {
	enginetest.Program(t, "llama-server")
	m := apply(t, openFleet(t, Options{ScrapeInterval: time.Millisecond}), Spec{Engine: driver.LlamaCpp, Source: tinyModel, Args: []string{"-t", "1"}})
	l := lease(t, m, "")
	go post(t.Context(), l, strings.Replace(hello, `4,`, `200000,"ignore_eos":true,`, 1)) //nolint:errcheck // cut short by the test's end
	eventually(t, "its counters", func() bool { return l.instance.counterMoves.Load() > 2 })
	if l.instance.outputReads.Load() != 0 || m.Slots() != 1 {
		t.Errorf("it has answered, or has %d slots", m.Slots())
	}
}

func TestEnginesListenOnlyWhereOthersCannotReach(t *testing.T) {
	run := openFleet(t, Options{}).runs
	for _, d := range driver.All() {
		name := d.Name
		if d.External {
			continue
		}
		at, err := chooseAddress(t.Context(), Spec{Engine: name}, run.NewRun())
		check(t, err)
		if at.socket != "" {
			if dir, err := os.Stat(filepath.Dir(at.socket)); err != nil || dir.Mode().Perm() != 0o700 {
				t.Errorf("%s: its socket's folder is open: %v", name, err)
			}
		} else if port, _ := strconv.Atoi(at.port); !strings.Contains(at.url, process.Loopback) || port < process.FirstPort || port > process.LastPort {
			t.Errorf("%s listens at %s", name, at.url)
		}
	}
}

func TestLlamaServerTakesStreamsBackToBack(t *testing.T) {
	enginetest.Program(t, "llama-server")
	m := start(t, Spec{Engine: driver.LlamaCpp, Source: tinyModel, ContextTokens: window, Args: []string{"-t", "1"}})
	for i := range 200 {
		if _, err := chat(t.Context(), m, strings.Replace(hello, "{", `{"stream":true,`, 1)); err != nil {
			t.Fatalf("request %d: %v", i, err)
		}
	}
}

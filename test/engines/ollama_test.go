//go:build agents

package engines

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/process"
	"launchpad/engine/spec"
	"launchpad/test/harness"
)

// thinkingTemplate makes Ollama take the model for one that thinks. With thinking off, the prompt is 15 tokens longer.
const thinkingTemplate = `{{ range .Messages }}{{ .Role }}: {{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}
{{ end }}assistant: {{ if and .IsThinkSet (not .Think) }}<think></think>{{ end }}`

// An ollama is a running server that has the tiny model, named tiny.
type ollama struct {
	url string
	// env is its environment, without its address.
	env []string
	run func(args ...string) string
}

func startOllama(t *testing.T) ollama {
	program := enginetest.Program(t, "ollama")
	// Whatever Ollama sends to anywhere but loopback ends here.
	outside := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(outside.Close)
	port, err := process.FreePort(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	o := ollama{url: "http://127.0.0.1:" + port, env: []string{
		"HOME=" + home, "HTTPS_PROXY=" + outside.URL, "OLLAMA_NO_CLOUD=1", fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", window),
	}}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = append([]string{"OLLAMA_HOST=" + o.url}, o.env...)
		return cmd
	}
	o.run = func(args ...string) string {
		out, err := command(args...).CombinedOutput()
		if err != nil {
			t.Fatalf("ollama %s: %v: %s", args[0], err, out)
		}
		return string(out)
	}

	server := command("serve")
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait() // It was killed.
	})
	client := driver.NewClient(o.url, "", "")
	harness.Eventually(t, "Ollama answers", func() bool { return client.Health(t.Context()) == nil })
	modelfile := filepath.Join(home, "Modelfile")
	text := fmt.Sprintf("FROM %s\nPARAMETER num_thread 1\nTEMPLATE \"\"\"%s\"\"\"\n", tinyGGUF, thinkingTemplate)
	if err := os.WriteFile(modelfile, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	o.run("create", "tiny", "--file", modelfile)
	return o
}

func TestOllama(t *testing.T) {
	env := append(startOllama(t).env, "OLLAMA_HOST=127.0.0.1:{port}")
	d := harness.Start(t, fmt.Sprintf("models:\n  - {name: coder, engine: command, source: tiny, command: [ollama, serve], env: ['%s']}\n", strings.Join(env, "', '")))
	c := contract{daemon: d, endless: "Go on."}

	t.Run("thinking can be turned off", func(t *testing.T) {
		key := d.Client("thinker")
		lengthWith := func(thinking string) int64 {
			fields := fmt.Sprintf(`"thinking":{"type":%q},"output_config":{"effort":"max"}`, thinking)
			body := harness.Messages.Body(harness.Ask{Prompt: "Hi", MaxTokens: 1, Fields: fields})
			return d.Do(http.MethodPost, "/v1/messages", key, body).Get("usage.input_tokens").Int()
		}
		if on, off := lengthWith("adaptive"), lengthWith("disabled"); on == 0 || off-on != 15 {
			t.Errorf("the prompt has %d tokens with thinking, and %d without", on, off)
		}
	})
	c.run(t)
}

func TestOllamasWindowIsLearnedBeforeARequestAndKeptAfterAnUnload(t *testing.T) {
	o := startOllama(t)
	client := driver.NewClient(o.url, "", "")
	for _, when := range []string{"before any request", "after an unload"} {
		harness.Eventually(t, "the model is not loaded", func() bool { return !strings.Contains(o.run("ps"), "tiny") })
		facts, err := driver.Named(driver.Attached).Describe(t.Context(), client, spec.Spec{Source: "tiny"})
		if err != nil || facts.ContextTokens != window {
			t.Errorf("%s the window is %d: %v", when, facts.ContextTokens, err)
		}
		o.run("stop", "tiny")
	}
}

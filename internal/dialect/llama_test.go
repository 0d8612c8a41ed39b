package dialect_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
)

// llamaServer is the real engine, with a model that answers in random letters.
type llamaServer struct {
	client *http.Client
	log    string
}

func startLlama(t *testing.T, flags ...string) llamaServer {
	dir := t.TempDir()
	socket, log := filepath.Join(dir, "s.sock"), filepath.Join(dir, "log")
	output, err := os.Create(log)
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	flags = append(flags, "-m", "../../testdata/tiny.gguf", "-c", "16384", "-t", "1", "--host", socket)
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "llama-server"), flags...)
	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", socket)
	}}}
	for tick, deadline := time.Tick(20*time.Millisecond), time.Now().Add(time.Minute); (<-tick).Before(deadline); {
		if resp, err := client.Get("http://engine/health"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return llamaServer{client, log}
		}
	}
	t.Fatal("llama-server did not start")
	return llamaServer{}
}

func (l llamaServer) ask(t *testing.T, c dialect.Codec, req *dialect.Request) (string, dialect.Usage, error) {
	t.Helper()
	s := dialect.Sending{Profile: llama, MaxTokens: 2, Stream: llama.Streams(req, req.Stream)}
	resp, err := l.client.Post("http://engine/v1/chat/completions", "application/json", bytes.NewReader(chat.Server{}.AppendRequest(nil, req, s)))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	upstream, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		return "", dialect.Usage{}, chat.ReadError(resp.StatusCode, upstream)
	}
	out, end, err := relay(c, req, upstream, 100)
	return out, end.Usage, err
}

func TestLlamaServer(t *testing.T) {
	l := startLlama(t)
	t.Run("reads each earlier turn from its cache", func(t *testing.T) {
		for _, c := range codecs {
			var last dialect.Usage
			for rounds := range 2 {
				req, _ := c.ReadRequest(bodyFor(c, dialecttest.Turn{Model: "m", Stream: rounds == 0, Tools: 1, Rounds: rounds, ResultBytes: 90}))
				_, usage, err := l.ask(t, c, req)
				if err != nil || usage.Prompt <= last.Prompt || usage.Cached < last.Prompt {
					t.Errorf("%s: %+v after %+v, %v", c.Name(), usage, last, err)
				}
				last = usage
			}
		}
	})
	t.Run("compiles every relaxed schema", func(t *testing.T) {
		for _, relaxed := range hardSchemas {
			if _, _, err := l.ask(t, asMessages, read(t, asMessages, toolWith(relaxed)+`,"tool_choice":{"type":"any"}`)); err != nil {
				t.Errorf("%s: %v", relaxed, err)
			}
		}
		if log, _ := os.ReadFile(l.log); bytes.Contains(log, []byte("parse grammar")) {
			t.Errorf("a grammar was refused:\n%s", log)
		}
	})
	t.Run("counts every choice", func(t *testing.T) {
		out, usage, err := l.ask(t, asChat, read(t, asChat, `"n":3,"logprobs":true,"logit_bias":{"261":-100}`))
		expect(t, out, "choices.#.logprobs.content.#", "[2,2,2]")
		if err != nil || usage.Output != 6 {
			t.Errorf("got %+v, %v", usage, err)
		}
	})
	t.Run("gives logprobs with tools", func(t *testing.T) {
		if _, _, err := l.ask(t, asChat, read(t, asChat, streamed+`,"logprobs":true,"tools":[{"function":{"name":"f"}}]`)); err != nil {
			t.Error(err)
		}
	})
	t.Run("continues a prefill without repeating it", func(t *testing.T) {
		out, _, err := l.ask(t, asMessages, read(t, asMessages, `"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"BEGUN"}]`))
		if err != nil || strings.Contains(gjson.Get(out, "content").Raw, "BEGUN") {
			t.Errorf("got %s, %v", out, err)
		}
	})
	t.Run("reports an overflow", func(t *testing.T) {
		_, _, err := l.ask(t, asResponses, read(t, asResponses, `"input":"`+strings.Repeat("x", 20000)+`"`))
		if err == nil || !strings.Contains(err.Error(), "tokens > 16384 maximum") {
			t.Errorf("got %v", err)
		}
	})
}

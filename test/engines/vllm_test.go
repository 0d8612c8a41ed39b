//go:build agents

package engines

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/spec"
	"launchpad/internal/dialect"
	"launchpad/test/harness"
)

// agentRequest is shaped like Claude Code's. Its blanks take the type of thinking, and the messages.
const agentRequest = `{"model":"coder","max_tokens":32000,"thinking":{"type":%q},"output_config":{"effort":"high"},
	"system":[{"type":"text","text":"You are an agent."}],"messages":[%s],
	"tools":[{"name":"read_file","description":"Read","input_schema":{"type":"object","properties":{"path":{"type":"string"}}}}]}`

func userSays(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

// asAttached returns what Launchpad would learn of a model's running vLLM if it were attached, and its files unseen.
func asAttached(t *testing.T, status gjson.Result) dialect.Profile {
	t.Helper()
	wordsOf := func(name string) []string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", status.Get("replicas.0.pid").Int(), name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(text), "\x00")
	}
	started := spec.Spec{Args: wordsOf("cmdline"), Env: wordsOf("environ")}
	key, _ := started.LookupEnv("VLLM_API_KEY")
	client := driver.NewClient("http://localhost", started.FlagValue("--uds"), key)
	facts, err := driver.Named(driver.Attached).Describe(t.Context(), client, spec.Spec{Name: "coder"})
	if err != nil {
		t.Fatal(err)
	}
	return facts.Profile
}

func TestVLLM(t *testing.T) {
	// The GPU's cache holds one window, so that a few conversations push each other out of it.
	d := StartDaemon(t, fmt.Sprint("NOGPU_KV_TOKENS=", window+256))
	status := MustDeploy(t, d, engine.Spec{Engine: driver.VLLM, Source: AgentModel(t), ContextTokens: window, HostCacheGB: new(0.5)})
	if got := status.Get("deployment.smoke_test.#.verdict").Raw; got != `["passed","passed","passed","skipped"]` || status.Get("replicas.0.notices").Exists() {
		t.Errorf("got %s", status)
	}
	c := contract{daemon: d, reportsCache: true, countsTokens: true, endless: Script(strings.Repeat("la", 2000))}

	t.Run("its parsers and its effort come from its template", func(t *testing.T) {
		key := d.Client("agent")
		answer := d.Do(http.MethodPost, "/v1/messages", key, fmt.Sprintf(agentRequest, "adaptive", userSays("Go")))
		if answer.Get("content.#.type").Raw != `["thinking","tool_use"]` || answer.Get("content.1.input.path").Str != "notes.txt" {
			t.Errorf("got %s", answer.Body)
		}
		// The template writes the level into the prompt, and has xhigh in place of high.
		lengthAt := func(effort string) int64 {
			body := harness.Messages.Body(harness.Ask{Prompt: "Hi", MaxTokens: 1, Fields: fmt.Sprintf(`"output_config":{"effort":%q}`, effort)})
			return d.Do(http.MethodPost, "/v1/messages/count_tokens", key, body).Get("input_tokens").Int()
		}
		if high, low := lengthAt("high"), lengthAt("low"); high-low != int64(len("xhigh")-len("low")) {
			t.Errorf("the prompt has %d tokens at high, and %d at low", high, low)
		}
	})

	t.Run("attached, it tells its levels of effort", func(t *testing.T) {
		if p := asAttached(t, status); p.Efforts["high"] != "xhigh" || p.Efforts["none"] != "low" || p.Vision || p.EffortOnly {
			t.Errorf("got %+v", p)
		}
	})

	t.Run("a conversation that left the GPU comes back from the host cache", func(t *testing.T) {
		key := d.Client("returning")
		var answer harness.Response
		for _, name := range []string{"first ", "other ", "third ", "first "} {
			answer = c.ask(t, key, strings.Repeat(name, 1000)+Script("Yes"))
		}
		if cached := answer.Get("usage.prompt_tokens_details.cached_tokens").Int(); cached < 5900 {
			t.Errorf("only %d tokens were cached", cached)
		}
	})
	c.run(t)
}

func TestMistralOnVLLMTakesAnAgentsRequests(t *testing.T) {
	d := StartDaemon(t)
	status := MustDeploy(t, d, engine.Spec{Engine: driver.VLLM, Source: makeModel(t, "--mistral"), ContextTokens: window})
	if detail := status.Get(`deployment.smoke_test.#(name=="tool_call").detail`).Str; strings.Contains(detail, "failed") {
		t.Errorf("the smoke test says: %s", detail)
	}
	if p := asAttached(t, status); !p.EffortOnly || p.Efforts != nil || p.Template.CallIDs != dialect.NineCharacterIDs {
		t.Errorf("attached, it is taken for %+v", p)
	}
	key := d.Client("agent")
	history := userSays(Script(`[TOOL_CALLS][{"name":"read_file","arguments":{"path":"a.txt"}}]`))
	for _, thinking := range []string{"adaptive", "disabled"} {
		answer := d.Do(http.MethodPost, "/v1/messages", key, fmt.Sprintf(agentRequest, thinking, history))
		if answer.Get("content.0.input.path").Str != "a.txt" {
			t.Fatalf("with thinking %s: %d %s", thinking, answer.Status, answer.Body)
		}
		history += fmt.Sprintf(`,{"role":"assistant","content":%s},{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":"Text"}]}`,
			answer.Get("content").Raw, answer.Get("content.0.id").Raw)
	}
}

func TestAFailureInVLLMsCoreIsNamed(t *testing.T) {
	dir := AgentModel(t)
	// The file keeps its length, so only vLLM finds out that it is damaged.
	path := filepath.Join(dir, "model.safetensors")
	weights, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, bytes.Replace(weights, []byte(`"F32"`), []byte(`"F16"`), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	deployment := Deploy(t, StartDaemon(t), engine.Spec{Engine: driver.VLLM, Source: dir}).Get("deployment")
	if deployment.Get("cause_kind").Str != "damaged_weights" || !strings.Contains(deployment.Get("cause").Str, "SafetensorError") {
		t.Errorf("got %s", deployment)
	}
}

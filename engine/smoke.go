package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/engine/placement"
	"launchpad/gpu"
	"launchpad/internal/dialect"
)

const (
	chatPath = "/v1/chat/completions"
	// smokeTimeout bounds each request of a smoke test.
	smokeTimeout = 3 * time.Minute
)

// Verdict is the outcome of one check. Only VerdictFailed stops a deployment.
type Verdict string

// These are the verdicts.
const (
	VerdictPassed  Verdict = "passed"
	VerdictWarning Verdict = "warning"
	VerdictFailed  Verdict = "failed"
	VerdictSkipped Verdict = "skipped"
)

// These are the names of the checks.
const (
	CheckGeneration   = "generation"
	CheckCachedTokens = "cached_tokens"
	CheckToolCall     = "tool_call"
	CheckGPU          = "gpu"
)

// SmokeCheck is one line of a smoke test's report.
type SmokeCheck struct {
	Replica string  `json:"replica"`
	Name    string  `json:"name" enum:"generation,cached_tokens,tool_call,gpu"`
	Verdict Verdict `json:"verdict" enum:"passed,warning,failed,skipped"`
	Detail  string  `json:"detail"`
}

// A smokeTest tries a new engine before it takes traffic.
type smokeTest struct {
	lease *Lease
	// full has it also report on caching and tools. Otherwise it sends one short request.
	full    bool
	onCheck func(SmokeCheck)
}

// A finding is the result of one check.
type finding struct {
	verdict Verdict
	detail  string
}

func (t smokeTest) report(name string, f finding) {
	t.onCheck(SmokeCheck{Replica: t.lease.Replica(), Name: name, Verdict: f.verdict, Detail: f.detail})
}

// run fails if the engine makes no tokens, writes its tool call as text, or does not survive.
func (t smokeTest) run(ctx context.Context) error {
	prompt := "Say hello."
	if window := t.lease.info.ContextTokens; t.full && (window == 0 || window >= 4096) {
		prompt = strings.Repeat("One two three four five six. ", 100) + prompt // Caches count whole blocks.
	}
	request := chatRequest(t.lease.instance.modelID, prompt, 8)
	began := time.Now()
	if t.lease.info.Profile.Task == dialect.Reranking {
		if err := t.rerank(ctx); err != nil {
			t.report(CheckGeneration, finding{VerdictFailed, err.Error()})
			return fmt.Errorf("it gave no score in the smoke test: %w", err)
		}
		t.report(CheckGeneration, reranks)
		return t.finish(ctx)
	}
	err := t.generate(ctx, request)
	switch {
	case driver.IsRefusal(err) && t.embeds(ctx):
		t.report(CheckGeneration, finding{VerdictPassed, "it makes embeddings, and no text"})
	case driver.IsRefusal(err) && t.rerank(ctx) == nil:
		t.report(CheckGeneration, reranks)
	case err != nil:
		t.report(CheckGeneration, finding{VerdictFailed, err.Error()})
		return fmt.Errorf("it made no tokens in the smoke test: %w", err)
	default:
		t.report(CheckGeneration, finding{VerdictPassed, fmt.Sprintf("it answered in %s", time.Since(began).Round(time.Millisecond))})
		if t.full {
			t.report(CheckCachedTokens, t.checkCache(ctx, request))
			tools := t.checkTools(ctx)
			t.report(CheckToolCall, tools)
			if tools.verdict == VerdictFailed {
				return errors.New(tools.detail)
			}
			if in := t.lease.instance; tools.verdict == VerdictWarning && in.client.Launch.TakesTools() {
				in.addNotice(noticeOfToolCheck(tools.detail))
			}
		}
	}
	return t.finish(ctx)
}

// finish makes the checks that follow any kind of request.
func (t smokeTest) finish(ctx context.Context) error {
	t.report(CheckGPU, t.checkGPU(ctx))
	if r := t.lease.replica; r.servingInstance() != t.lease.instance {
		return fmt.Errorf("it did not survive the smoke test: %s", r.status().Cause)
	}
	return nil
}

func (t smokeTest) generate(ctx context.Context, request []byte) error {
	answer, err := t.ask(ctx, chatPath, request)
	if err != nil {
		return err
	}
	message := answer.Get("choices.0.message")
	text := message.Get("content").Str + message.Get("reasoning").Str + message.Get("reasoning_content").Str
	if text == "" && answer.Get("usage.completion_tokens").Int() <= 0 {
		return errors.New("its answer was empty")
	}
	return nil
}

func (t smokeTest) embeds(ctx context.Context) bool {
	body, _ := json.Marshal(map[string]string{"model": t.lease.instance.modelID, "input": "Hello"})
	answer, _ := t.ask(ctx, "/v1/embeddings", body)
	return answer.Get("data.0.embedding").Exists()
}

var reranks = finding{VerdictPassed, "it reranks documents, and makes no text"}

func (t smokeTest) rerank(ctx context.Context) error {
	body, _ := json.Marshal(map[string]any{"model": t.lease.instance.modelID, "query": "Hello", "documents": []string{"Hi"}})
	answer, err := t.ask(ctx, "/v1/rerank", body)
	if err == nil && !answer.Get("results.0.relevance_score").Exists() {
		return errors.New("its answer was empty")
	}
	return err
}

// checkCache repeats a request, whose prompt should now be cached.
func (t smokeTest) checkCache(ctx context.Context, request []byte) finding {
	answer, err := t.ask(ctx, chatPath, request)
	if err != nil {
		return finding{VerdictWarning, err.Error()}
	}
	cached := answer.Get("usage.prompt_tokens_details.cached_tokens").Int()
	if cached <= 0 {
		return finding{VerdictWarning, "none of a repeated prompt was counted as cached, so prompts may be priced in full"}
	}
	return finding{VerdictPassed, fmt.Sprintf("%d of %d tokens of a repeated prompt were counted as cached", cached, answer.Get("usage.prompt_tokens").Int())}
}

// checkGPU looks for the engine on its GPUs, since an engine can fall back to the CPU in good health.
func (t smokeTest) checkGPU(ctx context.Context) finding {
	in := t.lease.instance
	if in.process == nil {
		return finding{VerdictSkipped, "it is run elsewhere"}
	}
	snapshot := t.lease.replica.model.fleet.gpus.FreshSnapshot(ctx)
	if snapshot.Stale || len(snapshot.Devices) == 0 {
		return finding{VerdictSkipped, "no GPU can be read"}
	}
	var used []string
	for _, device := range placement.Devices(snapshot) {
		if in.holdsMemoryOn(device) {
			used = append(used, device.UUID)
		} else if slices.Contains(in.allocation.UUIDs(), device.UUID) {
			return finding{VerdictWarning, "it holds no memory on " + device.UUID + ", and may be running on the CPU"}
		}
	}
	if len(used) == 0 {
		return finding{VerdictWarning, "it was not seen on any GPU, and may be running on the CPU"}
	}
	return finding{VerdictPassed, "it holds memory on " + strings.Join(used, ", ")}
}

func (in *instance) holdsMemoryOn(device gpu.Device) bool {
	if slices.ContainsFunc(device.Users(), func(p gpu.Process) bool { return p.BelongsTo(in.process.PID) }) {
		return true
	}
	// In a container NVML's pids are not ours, but the memory that went while we held the start lock is.
	const noticeableBytes = 100e6
	return slices.Contains(in.allocation.UUIDs(), device.UUID) && device.MemoryFreeBytes != nil &&
		placement.Minus(in.freeBytesBefore[device.UUID], *device.MemoryFreeBytes) > noticeableBytes
}

// ask sends a request through the lease, and reads its answer in one piece.
func (t smokeTest) ask(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, smokeTimeout)
	defer cancel()
	for {
		resp, err := t.lease.Post(ctx, Request{Path: path, Body: body, MaxTokens: gjson.GetBytes(body, "max_tokens").Int()})
		if failure.IsShortage(err) && ctx.Err() == nil {
			pause(ctx, shortageRetry)
			continue
		}
		if err != nil {
			return gjson.Result{}, err
		}
		answer, err := driver.ReadAnswer(path, resp)
		return gjson.ParseBytes(answer), err
	}
}

func chatRequest(model, prompt string, maxTokens int) []byte {
	request := map[string]any{"model": model, "max_tokens": maxTokens, "messages": []any{map[string]string{"role": "user", "content": prompt}}}
	body, _ := json.Marshal(request) // These values cannot fail to marshal.
	return body
}

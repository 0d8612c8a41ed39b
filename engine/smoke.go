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

	"launchpad/gpu"
)

const (
	chatPath = "/v1/chat/completions"
	// smokeTimeout bounds each request of a smoke test.
	smokeTimeout = 3 * time.Minute
)

// Verdict is the outcome of one check. Only VerdictFailed stops a deployment.
type Verdict string

// The verdicts.
const (
	VerdictPassed  Verdict = "passed"
	VerdictWarning Verdict = "warning"
	VerdictFailed  Verdict = "failed"
	VerdictSkipped Verdict = "skipped"
)

// SmokeCheck is one line of a smoke test's report.
type SmokeCheck struct {
	Replica string  `json:"replica"`
	Name    string  `json:"name" enum:"generation,cached_tokens,tool_call,gpu"`
	Verdict Verdict `json:"verdict" enum:"passed,warning,failed,skipped"`
	Detail  string  `json:"detail"`
}

// smokeTest fails if the engine makes no tokens. A full one also reports what
// else works; any other sends a single short request.
func smokeTest(ctx context.Context, l *Lease, full bool, report func(SmokeCheck)) error {
	say := func(name string) func(Verdict, string) {
		return func(v Verdict, detail string) { report(SmokeCheck{Name: name, Verdict: v, Detail: detail}) }
	}
	prompt := "Say hello."
	if window := l.info.ContextTokens; full && (window == 0 || window >= 4096) {
		prompt = strings.Repeat("One two three four five six. ", 100) + prompt // caches count whole blocks
	}
	request, began := chatRequest(l.instance.modelID, prompt, 8, nil), time.Now()
	answer, err := l.ask(ctx, chatPath, request)
	if isRefusal(err) && embeds(ctx, l) {
		say("generation")(VerdictPassed, "it makes embeddings, and no text")
		say("gpu")(checkGPU(ctx, l))
		return nil
	}
	if message := answer.Get("choices.0.message"); err == nil && answer.Get("usage.completion_tokens").Int() <= 0 &&
		message.Get("content").Str+message.Get("reasoning").Str+message.Get("reasoning_content").Str == "" {
		err = errors.New("its answer was empty")
	}
	if err != nil {
		say("generation")(VerdictFailed, err.Error())
		return fmt.Errorf("it made no tokens in the smoke test: %w", err)
	}
	say("generation")(VerdictPassed, fmt.Sprintf("it answered in %s", time.Since(began).Round(time.Millisecond)))
	if full {
		say("cached_tokens")(checkCache(ctx, l, request))
		say("tool_call")(checkTools(ctx, l))
	}
	say("gpu")(checkGPU(ctx, l))
	l.replica.model.mu.Lock()
	defer l.replica.model.mu.Unlock()
	if l.replica.serving != l.instance {
		return fmt.Errorf("it did not survive the smoke test: %s", l.replica.status.Cause)
	}
	return nil
}

func embeds(ctx context.Context, l *Lease) bool {
	body, _ := json.Marshal(map[string]string{"model": l.instance.modelID, "input": "Hello"})
	answer, _ := l.ask(ctx, "/v1/embeddings", body)
	return answer.Get("data.0.embedding").Exists()
}

func checkCache(ctx context.Context, l *Lease, repeated []byte) (Verdict, string) {
	answer, err := l.ask(ctx, chatPath, repeated)
	switch cached := answer.Get("usage.prompt_tokens_details.cached_tokens").Int(); {
	case err != nil:
		return VerdictWarning, err.Error()
	case cached > 0:
		return VerdictPassed, fmt.Sprintf("%d of %d tokens of a repeated prompt were counted as cached", cached, answer.Get("usage.prompt_tokens").Int())
	}
	return VerdictWarning, "none of a repeated prompt was counted as cached, so prompts may be priced in full"
}

const smokeTool = `[{"type":"function","function":{"name":"read_file","description":"Read a file",` +
	`"parameters":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}}]`

func checkTools(ctx context.Context, l *Lease) (Verdict, string) {
	answer, err := l.ask(ctx, chatPath, chatRequest(l.instance.modelID, "Call read_file to read notes.txt.", 512, json.RawMessage(smokeTool)))
	call := answer.Get("choices.0.message.tool_calls.0.function")
	switch arguments := call.Get("arguments").String(); {
	case err != nil:
		return VerdictWarning, "a request with a tool failed: " + err.Error()
	case call.Get("name").Str == "read_file" && gjson.Valid(arguments) && gjson.Parse(arguments).IsObject():
		return VerdictPassed, "a tool call parsed"
	}
	return VerdictWarning, "no tool call parsed; agents need a model that calls tools, and the right parser"
}

func checkGPU(ctx context.Context, l *Lease) (Verdict, string) {
	in := l.instance
	if in.process == nil {
		return VerdictSkipped, "it is run elsewhere"
	}
	snapshot := l.replica.model.fleet.rack.fresh(ctx)
	if snapshot.Stale || len(snapshot.Devices) == 0 {
		return VerdictSkipped, "no GPU can be read"
	}
	var used []string
	for _, device := range placeable(snapshot) {
		// In a container NVML's pids are not ours, but the memory that went during our turn is.
		const noticeable = 100e6
		before, ours := in.freeBefore[device.UUID], slices.Contains(in.gpus, device.UUID)
		found := ours && device.MemoryFreeBytes != nil && less(before, *device.MemoryFreeBytes) > noticeable
		if found || slices.ContainsFunc(device.Users(), func(p gpu.Process) bool { return p.BelongsTo(in.process.pid) }) {
			used = append(used, device.UUID)
		} else if ours {
			return VerdictWarning, "it holds no memory on " + device.UUID + ", and may be running on the CPU"
		}
	}
	if len(used) == 0 {
		return VerdictWarning, "it was not seen on any GPU, and may be running on the CPU"
	}
	return VerdictPassed, "it holds memory on " + strings.Join(used, ", ")
}

func chatRequest(model, prompt string, maxTokens int, tools json.RawMessage) []byte {
	request := map[string]any{"model": model, "max_tokens": maxTokens, "messages": []any{map[string]string{"role": "user", "content": prompt}}}
	if tools != nil {
		request["tools"] = tools
	}
	body, _ := json.Marshal(request) // plain values
	return body
}

// ask is Post for an answer in one piece.
func (l *Lease) ask(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, smokeTimeout)
	defer cancel()
	resp, err := l.Post(ctx, Request{Path: path, Body: body})
	if err != nil {
		return gjson.Result{}, err
	}
	answer, err := readAnswer(path, resp, maxAnswerBytes)
	return gjson.ParseBytes(answer), err
}

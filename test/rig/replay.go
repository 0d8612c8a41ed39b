package rig

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig/sim"
)

// Target is where a replay sends its turns, as chat requests for the model coder.
type Target struct {
	URL string
	// Keys has a key for each developer. A bare engine needs none.
	Keys []string
	// Speed is the same as the engine's.
	Speed float64
	// Real says that the engine is not simulated. It is given each answer's length as its cap, and may stop sooner.
	Real bool
	// Instruction is put into each turn's new text.
	Instruction string
}

type replay struct {
	Load
	Target
	clock
	started atomic.Int64 // started counts the conversations.
}

var errTimeIsUp = errors.New("the run has ended")

// Replay runs a load over HTTP, in wall time.
func Replay(ctx context.Context, load Load, target Target) (Report, error) {
	r := &replay{Load: load, Target: target, clock: clock{time.Now(), target.Speed}}
	r.started.Store(int64(load.Developers))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, r.wall(load.Seconds), errTimeIsUp)
	defer cancel()

	samples := make([][]*sample, load.Developers)
	var developers sync.WaitGroup
	for d := range load.Developers {
		developers.Go(func() {
			r.pause(ctx, load.arrival(d))
			for n := d; ctx.Err() == nil; n = int(r.started.Add(1) - 1) {
				if err := r.converse(ctx, d, n, &samples[d]); err != nil {
					fail(err)
				}
			}
		})
	}
	developers.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errTimeIsUp) {
		return Report{}, err
	}
	return load.summarize(slices.Concat(samples...)), nil
}

// converse plays the nth conversation. A prompt is a list of texts, which later turns share.
func (r *replay) converse(ctx context.Context, developer, n int, samples *[]*sample) error {
	var prompts [][]string
	for i, turn := range r.conversation(n) {
		var texts []string
		if turn.Parent >= 0 {
			texts = prefix(prompts[turn.Parent], bytesPerToken*turn.Reused)
		}
		texts = append(texts, newText(fmt.Sprintf("%d.%d %s", n, i, r.Instruction), turn, texts))
		prompts = append(prompts, texts)

		r.pause(ctx, min(turn.Pause, r.LongestPause))
		if err := ctx.Err(); err != nil {
			return err
		}
		seen := &sample{developer: developer, sent: r.now()}
		*samples = append(*samples, seen)
		if err := r.send(ctx, chatBody(n, texts, r.outputCap(turn)), seen); err != nil {
			return err
		}
		if seen.output != turn.Output && !r.Real {
			return fmt.Errorf("an answer has %d tokens, not %d", seen.output, turn.Output)
		}
	}
	return nil
}

// outputCap tells nothing of a simulated answer's length, as an agent's does not.
func (r *replay) outputCap(turn workload.Turn) int {
	if r.Real {
		return turn.Output
	}
	return 32_000
}

// perText is the bytes that the engine sees of the roles and the reply around each text.
const perText = len(`user""assistant"ok"`)

var filler = strings.Repeat("some code and words ", window/bytesPerToken)

// prefix keeps whole texts up to about so many bytes, and the start of the next.
func prefix(texts []string, size int) []string {
	for i, text := range texts {
		if len(text) > size+bytesPerToken*sim.BlockTokens {
			return append(slices.Clone(texts[:i]), text[:max(size, 16)])
		}
		size -= len(text) + perText
	}
	return slices.Clone(texts)
}

// newText is the text that brings the earlier ones up to a turn's length.
func newText(name string, turn workload.Turn, earlier []string) string {
	answer := fmt.Sprintf("[answer %d]", turn.Output)
	length := bytesPerToken*turn.Prompt - perText - len(name) - len(answer)
	for _, text := range earlier {
		length -= len(text) + perText
	}
	return name + filler[:max(length, 0)] + answer
}

func chatBody(conversation int, texts []string, outputCap int) []byte {
	body := fmt.Appendf(nil, `{"model":"coder","max_tokens":%d,"stream":true,"stream_options":{"include_usage":true},"prompt_cache_key":"%d","messages":[`, outputCap, conversation)
	for i, text := range texts {
		if i > 0 {
			body = append(body, `,{"role":"assistant","content":"ok"},`...)
		}
		body = fmt.Appendf(body, `{"role":"user","content":"%s"}`, text)
	}
	return append(body, "]}"...)
}

// send tries again after a 503, as an agent would, and the wait goes on counting.
func (r *replay) send(ctx context.Context, body []byte, seen *sample) error {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+"/v1/chat/completions", bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	if len(r.Keys) > 0 {
		req.Header.Set("Authorization", "Bearer "+r.Keys[seen.developer])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return r.read(resp.Body, seen)
	}
	text, _ := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusServiceUnavailable {
		return fmt.Errorf("%s: %.200s", resp.Status, text)
	}
	seconds, _ := strconv.ParseFloat(resp.Header.Get("Retry-After"), 64)
	r.pause(ctx, max(seconds, 1))
	return r.send(ctx, body, seen)
}

func (r *replay) read(stream io.Reader, seen *sample) error {
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		line := lines.Bytes()
		if seen.firstToken == 0 && gjson.GetBytes(line, "choices.0.delta.content").Str != "" {
			seen.firstToken = r.now()
		}
		if usage := gjson.GetBytes(line, "usage"); usage.IsObject() {
			seen.prompt = int(usage.Get("prompt_tokens").Int())
			seen.cached = int(usage.Get("prompt_tokens_details.cached_tokens").Int())
			seen.output = int(usage.Get("completion_tokens").Int())
		}
	}
	if lines.Err() == nil {
		seen.end = r.now()
	}
	return lines.Err()
}

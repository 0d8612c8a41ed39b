package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// counts is what an engine has reported. Each report overwrites the counts that it has.
type counts struct {
	dialect.Reports
	reported dialect.Usage
	timed    dialect.Usage // from llama.cpp's timings, which stand in for counts not reported
	// llama.cpp counts the output of each choice apart, in its usage as well.
	outputs []int64
}

func (c *counts) readUsage(v span.Value) {
	if !c.Note(v).Set() {
		return
	}
	u, prompt := &c.reported, v.Get("prompt_tokens_details")
	u.HasPrompt = dialect.Overwrite(&u.Prompt, v.Get("prompt_tokens")) || u.HasPrompt
	cached := prompt.Get("cached_tokens").Or(v.Get("prompt_cache_hit_tokens")).Or(v.Get("cached_tokens")).Or(v.Get("cache_read_input_tokens"))
	u.HasCached = dialect.Overwrite(&u.Cached, cached) || u.HasCached
	dialect.Overwrite(&u.Written, prompt.Get("cache_write_tokens").Or(v.Get("cache_creation_input_tokens")))
	dialect.Overwrite(&u.Written1h, prompt.Get("cache_creation_token_details").Or(v.Get("cache_creation")).Get("ephemeral_1h_input_tokens"))
	dialect.Overwrite(&u.Reasoning, v.Get("completion_tokens_details").Get("reasoning_tokens").Or(v.Get("reasoning_tokens")))
	if !dialect.Overwrite(&u.Output, v.Get("completion_tokens")) {
		return
	}
	u.HasOutput = true
	// Some providers count reasoning in the total but not in completion_tokens.
	total, _ := v.Get("total_tokens").Count()
	if apart := total - u.Prompt - u.Output; u.HasPrompt && apart > 0 && (u.Reasoning == apart || u.Reasoning == 0) {
		u.Output, u.Reasoning = u.Output+apart, apart
	}
}

func (c *counts) readTimings(v span.Value, choice int) {
	if !v.Set() {
		return
	}
	u := &c.timed
	for len(c.outputs) <= choice {
		c.outputs = append(c.outputs, 0)
	}
	before := c.outputs[choice]
	u.HasOutput = dialect.Overwrite(&c.outputs[choice], v.Get("predicted_n")) || u.HasOutput
	u.Output += c.outputs[choice] - before
	if fresh, ok := v.Get("prompt_n").Count(); ok {
		u.HasCached = dialect.Overwrite(&u.Cached, v.Get("cache_n")) || u.HasCached
		u.Prompt, u.HasPrompt = fresh+u.Cached, true
	}
}

// forgetOutput is for a whole answer from llama.cpp, which counts only one of its choices.
func (c *counts) forgetOutput() {
	c.reported.Output, c.reported.HasOutput = 0, false
	c.timed.Output, c.timed.HasOutput = 0, false
}

func (c *counts) usage() dialect.Usage {
	u := c.reported
	if !u.HasPrompt {
		u.Prompt, u.HasPrompt = c.timed.Prompt, c.timed.HasPrompt
	}
	if !u.HasCached {
		u.Cached, u.HasCached = c.timed.Cached, c.timed.HasCached
	}
	if !u.HasOutput || len(c.outputs) > 1 && c.timed.Output > u.Output {
		u.Output, u.HasOutput = c.timed.Output, c.timed.HasOutput
	}
	return u.Sound()
}

func appendUsage(dst []byte, u dialect.Usage) []byte {
	dst = span.AppendInt(dst, `,"usage":{"prompt_tokens":`, u.Prompt)
	dst = span.AppendInt(dst, `,"completion_tokens":`, u.Output)
	dst = span.AppendInt(dst, `,"total_tokens":`, u.Prompt+u.Output)
	dst = span.AppendInt(dst, `,"prompt_tokens_details":{"cached_tokens":`, u.Cached)
	if u.Written > 0 {
		dst = span.AppendInt(dst, `,"cache_write_tokens":`, u.Written)
	}
	return append(span.AppendInt(dst, `},"completion_tokens_details":{"reasoning_tokens":`, u.Reasoning), "}}"...)
}

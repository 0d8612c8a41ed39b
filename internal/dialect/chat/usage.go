package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// counts is what an engine has reported. Each report overwrites the counts that it has.
type counts struct {
	dialect.Reports
	reported dialect.Usage
	// timed comes from llama.cpp's timings, and stands in for the counts that were not reported.
	timed dialect.Usage
	// outputs has each choice's output, which llama.cpp counts apart, in its usage as well.
	outputs []int64
}

func (c *counts) readUsage(v span.Value) {
	if !v.Set() {
		return
	}
	c.Note(v)
	c.readPrompt(v)
	c.readOutput(v)
}

// readPrompt knows each provider's names for the cache's counts.
func (c *counts) readPrompt(usage span.Value) {
	u := &c.reported
	details := usage.Get("prompt_tokens_details")
	if dialect.Overwrite(&u.Prompt, usage.Get("prompt_tokens")) {
		u.HasPrompt = true
	}
	cached := details.Get("cached_tokens").
		Or(usage.Get("prompt_cache_hit_tokens")).
		Or(usage.Get("cached_tokens")).
		Or(usage.Get("cache_read_input_tokens"))
	if dialect.Overwrite(&u.Cached, cached) {
		u.HasCached = true
	}
	dialect.Overwrite(&u.Written, details.Get("cache_write_tokens").Or(usage.Get("cache_creation_input_tokens")))
	writes := details.Get("cache_creation_token_details").Or(usage.Get("cache_creation"))
	dialect.Overwrite(&u.Written1h, writes.Get("ephemeral_1h_input_tokens"))
}

func (c *counts) readOutput(usage span.Value) {
	u := &c.reported
	dialect.Overwrite(&u.Reasoning, usage.Get("completion_tokens_details").Get("reasoning_tokens").Or(usage.Get("reasoning_tokens")))
	if !dialect.Overwrite(&u.Output, usage.Get("completion_tokens")) {
		return
	}
	u.HasOutput = true
	// Some providers count reasoning in the total but not in completion_tokens.
	total, _ := usage.Get("total_tokens").Count()
	uncounted := total - u.Prompt - u.Output
	if u.HasPrompt && uncounted > 0 && (u.Reasoning == uncounted || u.Reasoning == 0) {
		u.Output += uncounted
		u.Reasoning = uncounted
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
	if dialect.Overwrite(&c.outputs[choice], v.Get("predicted_n")) {
		u.HasOutput = true
	}
	u.Output += c.outputs[choice] - before

	fresh, ok := v.Get("prompt_n").Count()
	if !ok {
		return
	}
	if dialect.Overwrite(&u.Cached, v.Get("cache_n")) {
		u.HasCached = true
	}
	u.Prompt = fresh + u.Cached
	u.HasPrompt = true
}

// forgetOutput is for a whole answer from llama.cpp, which counts only one of its choices.
func (c *counts) forgetOutput() {
	for _, u := range [...]*dialect.Usage{&c.reported, &c.timed} {
		u.Output = 0
		u.HasOutput = false
	}
}

// usage returns the reported counts, with the timed ones for those that are missing.
func (c *counts) usage() dialect.Usage {
	u := c.reported
	if !u.HasPrompt {
		u.Prompt, u.HasPrompt = c.timed.Prompt, c.timed.HasPrompt
	}
	if !u.HasCached {
		u.Cached, u.HasCached = c.timed.Cached, c.timed.HasCached
	}
	reportedOneChoice := len(c.outputs) > 1 && c.timed.Output > u.Output
	if !u.HasOutput || reportedOneChoice {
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
	dst = span.AppendInt(dst, `},"completion_tokens_details":{"reasoning_tokens":`, u.Reasoning)
	return append(dst, "}}"...)
}

package messages

import (
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// tally is Anthropic's counts, in which the input leaves out what a cache was read or written for.
type tally struct{ input, read, written, written1h, output int64 }

// overwrite sets the counts that a usage has, and reports whether the input and the output were among them.
func (t *tally) overwrite(usage span.Value) (hasInput, hasOutput bool) {
	dialect.Overwrite(&t.read, usage.Get("cache_read_input_tokens"))
	dialect.Overwrite(&t.written, usage.Get("cache_creation_input_tokens"))
	dialect.Overwrite(&t.written1h, usage.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	hasInput = dialect.Overwrite(&t.input, usage.Get("input_tokens"))
	hasOutput = dialect.Overwrite(&t.output, usage.Get("output_tokens"))
	return hasInput, hasOutput
}

func (t tally) plus(other tally) tally {
	t.input += other.input
	t.read += other.read
	t.written += other.written
	t.written1h += other.written1h
	t.output += other.output
	return t
}

// compactionOf sums the iterations of a usage in which Anthropic compacted the conversation.
func compactionOf(iterations span.Value) (sum tally) {
	for iteration := range iterations.Items() {
		if iteration.Get("type").Is("compaction") {
			var t tally
			t.overwrite(iteration)
			sum = sum.plus(t)
		}
	}
	return sum
}

// counts is what Anthropic has reported. Each report overwrites the counts that it has.
type counts struct {
	answer tally
	// compaction is billed too, though the answer's counts leave it out.
	compaction tally
	usage      dialect.Usage
}

// read returns the usage so far. The output of a report that is not final is only that of the first token.
func (c *counts) read(v span.Value, final bool) dialect.Usage {
	hasInput, hasOutput := c.answer.overwrite(v)
	if iterations := v.Get("iterations"); iterations.Set() {
		c.compaction = compactionOf(iterations)
	}
	all := c.answer.plus(c.compaction)

	u := &c.usage
	u.HasPrompt = u.HasPrompt || hasInput
	u.HasCached = u.HasPrompt
	u.Prompt = all.input + all.read + all.written
	u.Cached = all.read
	u.Written = all.written
	u.Written1h = all.written1h
	u.HasOutput = u.HasOutput || hasOutput && final
	if u.HasOutput {
		u.Output = all.output
	}
	dialect.Overwrite(&u.Reasoning, v.Get("output_tokens_details").Get("thinking_tokens"))
	dialect.Overwrite(&u.Searches, v.Get("server_tool_use").Get("web_search_requests"))
	u.Class = cmp.Or(dialect.ClassOf(v.Get("speed")), u.Class, dialect.ClassOf(v.Get("service_tier")))
	return *u
}

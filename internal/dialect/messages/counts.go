package messages

import (
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// tally is Anthropic's counts, in which the input leaves out what a cache was read or written for.
type tally struct{ input, read, written, written1h, output int64 }

// overwrite reports whether v had the input and the output.
func (t *tally) overwrite(v span.Value) (input, output bool) {
	dialect.Overwrite(&t.read, v.Get("cache_read_input_tokens"))
	dialect.Overwrite(&t.written, v.Get("cache_creation_input_tokens"))
	dialect.Overwrite(&t.written1h, v.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	return dialect.Overwrite(&t.input, v.Get("input_tokens")), dialect.Overwrite(&t.output, v.Get("output_tokens"))
}

func (t tally) plus(o tally) tally {
	return tally{t.input + o.input, t.read + o.read, t.written + o.written, t.written1h + o.written1h, t.output + o.output}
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
	u := &c.usage
	input, output := c.answer.overwrite(v)
	u.HasPrompt, u.HasOutput = u.HasPrompt || input, u.HasOutput || output && final
	if iterations := v.Get("iterations"); iterations.Set() {
		c.compaction = tally{}
		for iteration := range iterations.Items() {
			if iteration.Get("type").Is("compaction") {
				var t tally
				t.overwrite(iteration)
				c.compaction = c.compaction.plus(t)
			}
		}
	}
	all := c.answer.plus(c.compaction)
	u.Prompt, u.Cached, u.Written, u.Written1h, u.HasCached = all.input+all.read+all.written, all.read, all.written, all.written1h, u.HasPrompt
	if u.HasOutput {
		u.Output = all.output
	}
	dialect.Overwrite(&u.Reasoning, v.Get("output_tokens_details").Get("thinking_tokens"))
	u.Class = cmp.Or(dialect.ClassOf(v.Get("speed")), u.Class, dialect.ClassOf(v.Get("service_tier")))
	return *u
}

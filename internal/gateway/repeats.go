package gateway

import (
	"hash/maphash"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"launchpad/internal/dialect"
)

const repeatsKept = 100_000

// repeats finds the requests that the response cache would have answered, had it been on.
// Their fingerprints never leave memory, and are keyed afresh at each start, so they tell nothing of a prompt.
type repeats struct {
	seed     maphash.Seed
	answered *lru.Cache[uint64, int64] // when, in Unix nanoseconds
}

func newRepeats() *repeats {
	answered, _ := lru.New[uint64, int64](repeatsKept) // fails only on a size below 1
	return &repeats{maphash.MakeSeed(), answered}
}

// fingerprint approximates cacheKey, without the model's settings or the headers.
// It reads the parsed request, which is many times quicker than parsing again.
func (c *call) fingerprint() uint64 {
	var h maphash.Hash
	h.SetSeed(c.repeats.seed)
	add := func(texts ...[]byte) {
		for _, text := range texts {
			maphash.WriteComparable(&h, maphash.Bytes(c.repeats.seed, text))
		}
	}
	r := c.req
	maphash.WriteComparable(&h, [...]string{c.Caller.Client, c.Codec.Name(), c.plan.First().Name, r.Model, r.ToolChoice, r.Thinking, r.Effort})
	maphash.WriteComparable(&h, [...]int64{r.MaxTokens, r.Choices, r.ThinkingBudget})
	add(r.Temperature, r.TopP, r.TopK, r.Stop, r.Parallel, r.ForcedTool, r.Format.Schema.Raw, r.ChatFields, r.TemplateFields)
	for _, t := range r.Tools {
		add(t.Name, t.Description, t.Schema.Raw)
	}
	for i := range r.Messages {
		m := &r.Messages[i]
		_, _ = h.WriteString(string(m.Role)) // a hash takes every write
		for _, p := range m.Parts {
			add(p.Text)
		}
		for _, call := range m.Calls {
			add(call.ID, call.Name, call.Input)
		}
	}
	return h.Sum64()
}

// repeated reports whether a request that has ended was a repeat, and remembers it if it was the first.
func (c *call) repeated(err error) bool {
	if c.print == 0 || err != nil {
		return false
	}
	settings, _ := c.Cache.Settings()
	if at, ok := c.repeats.answered.Get(c.print); ok && c.arrived.Sub(time.Unix(0, at)) < settings.TTL {
		return true
	}
	if c.keepable() {
		c.repeats.answered.Add(c.print, time.Now().UnixNano())
	}
	return false
}

// keepable reports whether the answer is a complete one of the first-choice model.
func (c *call) keepable() bool {
	l := c.leg
	keep := l.row.FirstToken > 0 && l.target.Name == c.plan.First().Name
	for _, stop := range append(l.end.Others, l.end.Stop) {
		keep = keep && (stop.Reason == dialect.Finished || stop.Reason == dialect.CalledTools)
	}
	return keep
}

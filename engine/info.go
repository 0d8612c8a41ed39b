package engine

import (
	"cmp"
	"strings"

	"launchpad/engine/driver"
	"launchpad/internal/dialect"
)

// defaultConcurrency is for engines that batch and do not tell their limit.
const defaultConcurrency = 64

// Info is what the gateway needs to know of a loaded model.
type Info struct {
	// ContextTokens is 0 when unknown.
	ContextTokens int64
	// Concurrency is the number of requests to send at once. It is at least 1.
	Concurrency int
	// Truncates is true if the engine cuts long prompts silently.
	Truncates bool
	Profile   dialect.Profile
	Adapters  []driver.Adapter
}

// newInfo lays a model's settings over what its engine says of itself. They can
// narrow the engine's window, but not widen it.
func newInfo(facts driver.Facts, s Spec) Info {
	window := facts.ContextTokens
	if s.ContextTokens > 0 {
		window = min(s.ContextTokens, cmp.Or(window, s.ContextTokens))
	}

	profile := facts.Profile
	profile.Vision = profile.Vision || s.Vision
	profile.InlineSystem = s.InlineSystem
	profile.ReasoningField = cmp.Or(s.ReasoningField, profile.ReasoningField)
	if s.CacheSalt != nil {
		profile.Salts = *s.CacheSalt
	}
	if len(s.Efforts) > 0 {
		profile.Efforts = map[string]string{}
		for _, entry := range s.Efforts {
			from, to, _ := strings.Cut(entry, "=")
			profile.Efforts[strings.TrimSpace(from)] = strings.TrimSpace(cmp.Or(to, from))
		}
	}
	return Info{
		ContextTokens: cmp.Or(window, facts.AssumedContextTokens),
		Concurrency:   cmp.Or(s.MaxConcurrency, facts.Concurrency, defaultConcurrency),
		Truncates:     facts.Truncates,
		Profile:       profile,
		Adapters:      facts.Adapters,
	}
}

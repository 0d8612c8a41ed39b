package bench

import (
	"cmp"
	"time"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
	"launchpad/internal/ops/capacity"
)

// The bounds and defaults of a benchmark.
const (
	MaxDevelopers    = 256
	DefaultTimeLimit = time.Hour
	MaxTimeLimit     = 4 * time.Hour
	// minWindow leaves room for a chat template around the smallest conversations.
	minWindow = 2048
)

// Options says what to measure. The zero value is the usual benchmark.
type Options struct {
	Developers int           `json:"developers,omitempty" doc:"Try only this many. Left out, the benchmark searches for the most."`
	Pause      spec.Duration `json:"pause,omitempty" doc:"The longest pause between turns. The default, 5m, is people at work; 10s is agents that never rest."`
	TimeLimit  spec.Duration `json:"time_limit,omitempty" doc:"When to stop with what is known. The default is 1h."`
	Seed       uint64        `json:"seed,omitempty" doc:"Chooses the conversations. Keep it the same to compare settings."`
}

// complete checks the options, and fills in the defaults.
func (o Options) complete() (Options, error) {
	o.Pause = cmp.Or(o.Pause, spec.Duration(capacity.AtWork))
	o.TimeLimit = cmp.Or(o.TimeLimit, spec.Duration(DefaultTimeLimit))
	switch {
	case o.Developers < 0 || o.Developers > MaxDevelopers:
		return o, problem.Invalid("developers", "must be from 1 to %d", MaxDevelopers)
	case o.Pause < 0 || time.Duration(o.Pause) > time.Hour:
		return o, problem.Invalid("pause", "must be above 0, and at most 1h")
	case time.Duration(o.TimeLimit) < time.Second || time.Duration(o.TimeLimit) > MaxTimeLimit:
		return o, problem.Invalid("time_limit", "must be from 1s to 4h")
	}
	return o, nil
}

package bench

import (
	"fmt"

	"launchpad/internal/base/words"
	"launchpad/internal/ops/capacity"
)

// This file words a benchmark's figures, for the command line and the console alike.

// String is the round's verdict in a few words.
func (r Round) String() string {
	verdict := "not carried"
	if r.Carried {
		verdict = "carried"
	}
	return fmt.Sprintf("%s: %s, with %d of %d turns late", words.Plural(r.Developers, "developer"), verdict, r.LateTurns, r.Turns)
}

// CacheText is the share of the prompts that was read from a cache.
func (r Round) CacheText() string {
	if r.CacheShare == nil {
		return words.Missing
	}
	return words.Percent(*r.CacheShare, 1)
}

// StartText writes a time to the first token. A late turn is not waited for, so its time is not known.
func StartText(seconds float64) string {
	if seconds > capacity.StartWithin.Seconds() {
		return "over 10 s"
	}
	return capacity.Seconds(seconds)
}

// CarriedText is the developers that the run found the model to carry, with how sure that is.
func (run Run) CarriedText() string {
	carried, tooMany := bounds(run.Rounds)
	switch {
	case len(run.Rounds) == 0:
		return words.Missing
	case tooMany == 0:
		return fmt.Sprint("at least ", carried)
	case carried == 0 && tooMany > 1:
		return fmt.Sprint("under ", tooMany)
	case isNarrow(carried, tooMany):
		return fmt.Sprint(carried)
	}
	return fmt.Sprintf("%d to %d", carried, tooMany-1)
}

// SpeedText is how many tokens a second one answer had, with the most developers that were carried.
func (run Run) SpeedText() string {
	carried, _ := bounds(run.Rounds)
	for _, round := range run.Rounds {
		if round.Developers == carried {
			return fmt.Sprintf("%.0f", round.TokensPerSecond)
		}
	}
	return words.Missing
}

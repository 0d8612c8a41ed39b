package workload

import (
	"math"
	"math/rand/v2"
)

// skewed is a log-normal distribution with one spread below its median and another above it.
type skewed struct{ median, below, above float64 }

func (s skewed) draw(random *rand.Rand) float64 {
	z := random.NormFloat64()
	if z < 0 {
		return s.median * math.Exp(z*s.below)
	}
	return s.median * math.Exp(z*s.above)
}

// These distributions and the constants below were fitted to 195 of the Claude Code traces
// that WEKA published in callanjfox/kv-cache-tester. Lengths are in tokens and pauses in seconds.
var (
	openingTokens = skewed{19_000, 0.26, 0.32}
	answerTokens  = skewed{192, 0.4, 1.16}
	// inputTokens is what a tool or a person adds to the prompt after an answer.
	inputTokens = skewed{220, 2.3, 1.68}
	// verbosity multiplies all the answers of one conversation.
	verbosity = skewed{1, 0.3, 0.3}
	// compactionTokens is the length at which a conversation is replaced by its summary.
	compactionTokens = skewed{162_000, 0.08, 0.2}
	// summaryTokens is what follows the system prompt after a compaction, or in a side branch.
	summaryTokens = skewed{17_500, 0.4, 0.55}

	pauseAfterTool = skewed{8, 0.55, 1.75}
	pauseAfterText = skewed{125, 1.95, 2.1}
)

const (
	// The number of turns has a Weibull distribution.
	turnsScale, turnsShape = 85, 1.25
	fewestTurns            = 3

	// SystemShare is the part of the opening that is the system prompt and the tools.
	SystemShare = 0.75
	// An agent reads most at the start: the input of turn n is 1 + earlyReading/n^1.5 times the usual.
	earlyReading = 22

	// The chances that an answer calls a tool, after one that did and after one that did not.
	toolAfterTool, toolAfterText = 0.924, 0.425
	// The chances that the agent edits its history, and so shares only the system prompt.
	editAfterTool, editAfterText = 0.005, 0.032
	// The chances that a turn starts a side branch, and that a branch ends with a turn.
	branchStarts, branchEnds = 0.0016, 0.4

	largestContext = 250_000
	longestAnswer  = 18_000
	longestPause   = 86_400
)

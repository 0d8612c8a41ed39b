package bench

import (
	"slices"
	"time"

	"launchpad/internal/ops/capacity"
)

// A round wants turnsEach turns of each developer, and at least usualTurns.
// One that is out of time or plainly overloaded settles for fewestTurns.
const (
	turnsEach   = 8
	usualTurns  = 100
	fewestTurns = 10
)

// Round is what came of one number of developers.
type Round struct {
	Developers int  `json:"developers"`
	Carried    bool `json:"carried" doc:"Nine turns in ten started within 10 seconds."`
	Turns      int  `json:"turns"`
	LateTurns  int  `json:"late_turns"`
	// A late turn is not waited for, so a figure of over 10 seconds is only a floor.
	StartP50        float64  `json:"start_p50_seconds" doc:"The median time to the first token. Above 10, it is a floor."`
	StartP90        float64  `json:"start_p90_seconds" doc:"Likewise, for nine turns in ten."`
	TurnsPerMinute  float64  `json:"turns_per_minute"`
	TokensPerSecond float64  `json:"answer_tokens_per_second" doc:"How fast one answer is written."`
	MeanPrompt      int64    `json:"mean_prompt_tokens"`
	CacheShare      *float64 `json:"cache_share,omitempty" doc:"The share of prompt tokens that were read from a cache, if the engine says."`
	AnswerShare     float64  `json:"answer_share" doc:"The answers' length over what was asked for. It is below 1 if the engine ends them early."`
}

// score sums a round's turns.
type score struct {
	developers, wanted int
	starts             []time.Duration
	late               int

	answers                int64
	prompt, output, asked  int64
	cached, promptReported int64
	answering              time.Duration
}

func newScore(developers int) *score {
	return &score{developers: developers, wanted: max(turnsEach*developers, usualTurns)}
}

func (s *score) turns() int { return len(s.starts) }

func (s *score) addStart(after time.Duration) {
	s.starts = append(s.starts, after)
	if after > capacity.StartWithin {
		s.late++
	}
}

func (s *score) addAnswer(usage Usage, asked int) {
	s.answers++
	s.prompt += usage.Prompt
	s.output += usage.Output
	s.asked += int64(asked)
	s.answering += usage.Answering
	if usage.Cached != nil {
		s.cached += *usage.Cached
		s.promptReported += usage.Prompt
	}
}

// decided reports whether the round can end.
func (s *score) decided(outOfTime bool) bool {
	if s.turns() >= s.wanted || capacity.TooManyLate(s.late, s.wanted) {
		return true
	}
	mostAreLate := 2*s.late > s.turns()
	return s.turns() >= fewestTurns && (outOfTime || mostAreLate)
}

// round sums up a round that has been decided.
func (s *score) round(length time.Duration) Round {
	slices.Sort(s.starts)
	r := Round{
		Developers:     s.developers,
		Carried:        !capacity.TooManyLate(s.late, s.turns()),
		Turns:          s.turns(),
		LateTurns:      s.late,
		StartP50:       s.starts[(s.turns()-1)/2].Seconds(),
		StartP90:       s.starts[(9*s.turns()-1)/10].Seconds(),
		TurnsPerMinute: float64(s.answers) / length.Minutes(),
		MeanPrompt:     s.prompt / max(s.answers, 1),
		AnswerShare:    1,
	}
	if s.asked > 0 {
		r.AnswerShare = float64(s.output) / float64(s.asked)
	}
	if s.answering > 0 {
		r.TokensPerSecond = float64(s.output-s.answers) / s.answering.Seconds()
	}
	if s.promptReported > 0 {
		r.CacheShare = new(float64(s.cached) / float64(s.promptReported))
	}
	return r
}

package scheduler

import "time"

// countTime adds the time since the last event to the totals.
func (s *Scheduler) countTime(now time.Time) {
	elapsed := now.Sub(s.counted)
	s.counted = now
	if len(s.waiting) > 0 {
		s.totals.Saturated += elapsed
	}
	for _, r := range s.replicas {
		if len(r.running) > 0 {
			s.totals.Busy += elapsed
		}
	}
}

// countTurn adds an answered turn to the totals.
func (s *Scheduler) countTurn(t *Turn, u Usage) {
	costs := s.Costs()
	total := &s.totals
	total.Turns++
	total.PromptTokens += u.Prompt
	total.CacheReads += u.Cached
	total.OutputTokens += u.Output
	total.Work += duration(costs.Work(u.Prompt, u.Cached, u.Output))

	// Engines cache whole blocks, so the last few tokens of a prompt are always read again.
	const blockTokens = 256
	if repeated := min(t.Shared, u.Prompt); repeated-u.Cached > blockTokens {
		total.LostReads += repeated - u.Cached
		total.LostWork += duration(costs.Prefill(repeated, u.Cached))
	}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

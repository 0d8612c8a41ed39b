package meter

import "launchpad/pricing"

// Work is the engine time that some tokens usually take, in fresh prompt tokens. Cache reads take
// next to none, and output is made one token at a time. It stands in where no engine time was learned.
func Work(t pricing.Tokens) int64 { return t.Fresh + t.CacheRead/32 + 4*t.Output }

// EngineTime sums the rows that have an engine time.
type EngineTime struct {
	Micros int64
	// Work is the Work of the same rows.
	Work int64
}

// Add returns the sum of two.
func (e EngineTime) Add(other EngineTime) EngineTime {
	return EngineTime{Micros: e.Micros + other.Micros, Work: e.Work + other.Work}
}

func (r *Row) shareEngineTime(s *sums) {
	if r.EngineTime > 0 && r.Void == nil {
		s.n[engineMicros] = r.EngineTime.Microseconds()
		s.n[engineTimedWork] = Work(r.Tokens)
	}
}

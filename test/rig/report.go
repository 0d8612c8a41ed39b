package rig

import "slices"

// A sample is what a developer saw of one turn, in the engine's seconds. A time that never came is 0.
type sample struct {
	developer              int
	sent, firstToken, end  float64
	prompt, cached, output int
}

// Report covers the time after the warm-up.
type Report struct {
	TurnsPerMinute float64
	// CacheShare is the share of prompt tokens that were read from a cache.
	CacheShare float64
	// WaitP90 and LongestWait are in seconds, to the first token.
	WaitP90, LongestWait float64
	// Fairness is Jain's index of Output, which has each developer's output tokens.
	Fairness float64
	Output   []float64
	// LongestWaits has each developer's longest wait.
	LongestWaits []float64
}

// summarize counts a turn that is still waiting at the end with the wait that it has had.
func (l Load) summarize(samples []*sample) Report {
	warm := l.Seconds / 3
	r := Report{Output: make([]float64, l.Developers), LongestWaits: make([]float64, l.Developers)}
	var waits []float64
	var turns, prompt, cached int
	for _, s := range samples {
		firstToken := s.firstToken
		if firstToken == 0 || firstToken > l.Seconds {
			firstToken = l.Seconds
		}
		if firstToken >= warm {
			wait := firstToken - s.sent
			waits = append(waits, wait)
			r.LongestWaits[s.developer] = max(r.LongestWaits[s.developer], wait)
		}
		if s.end >= warm && s.end <= l.Seconds {
			turns++
			prompt += s.prompt
			cached += s.cached
			r.Output[s.developer] += float64(s.output)
		}
	}
	r.TurnsPerMinute = 60 * float64(turns) / (l.Seconds - warm)
	r.CacheShare = float64(cached) / float64(max(prompt, 1))
	r.Fairness = jainsIndex(r.Output)
	r.LongestWait = slices.Max(r.LongestWaits)
	slices.Sort(waits)
	if len(waits) > 0 {
		r.WaitP90 = waits[(len(waits)-1)*9/10]
	}
	return r
}

func jainsIndex(values []float64) float64 {
	var sum, squares float64
	for _, v := range values {
		sum += v
		squares += v * v
	}
	return sum * sum / max(squares, 1) / float64(len(values))
}

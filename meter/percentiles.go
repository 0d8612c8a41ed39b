package meter

import "slices"

// sampleSize is how many requests percentiles are taken over.
const sampleSize = 1000

// Percentiles describe the latency of the newest requests that an engine answered.
type Percentiles struct {
	Sample int     `json:"sample" doc:"How many requests they are of: the newest, up to 1,000."`
	P50    Latency `json:"p50"`
	P95    Latency `json:"p95"`
	P99    Latency `json:"p99"`
}

// Percentiles reads the filter's newest rows.
func (l *Ledger) Percentiles(f Filter) (Percentiles, error) {
	var (
		head                recordHead
		queued, first, took []float64
	)
	err := l.search(f, "answered", ID{}, func(rec record) error {
		if _, err := rec.readHead(&head); err != nil {
			return err
		}
		if head.share.n[timed] == 0 {
			return nil
		}
		latency := head.share.latency()
		queued = append(queued, latency.Queued)
		first = append(first, latency.FirstToken)
		took = append(took, latency.Took)
		if len(took) == sampleSize {
			return errEnough
		}
		return nil
	})
	if len(took) == 0 {
		return Percentiles{}, err
	}
	slices.Sort(queued)
	slices.Sort(first)
	slices.Sort(took)
	at := func(percent int) Latency {
		rank := (len(took)*percent+99)/100 - 1
		return Latency{queued[rank], first[rank], took[rank]}
	}
	return Percentiles{len(took), at(50), at(95), at(99)}, err
}

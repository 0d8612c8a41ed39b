package meter

import (
	"math"

	"launchpad/internal/base/exact"
	"launchpad/pricing"
)

// share is what the row adds to every sum that it is in. Each figure of a
// receipt, an export or a report is worked out from these.
func (r *Row) share() *sums {
	var s sums
	s.credit(overhead, r.Overhead)
	r.shareTotals(&s)
	switch {
	case r.Own || r.Outcome == Refused:
	case r.Superseded:
		r.shareWaste(&s)
	case r.used():
		r.shareOnBox(&s)
		r.shareOptimization(&s)
		r.shareUnrealized(&s)
		fallthrough
	default:
		r.shareAccuracy(&s)
	}
	return &s
}

// shareTotals is the part that Totals shows.
func (r *Row) shareTotals(s *sums) {
	if r.Own || r.Outcome == Refused {
		s.count(refused, !r.Own)
		return
	}
	t := r.Tokens
	s.n[fresh], s.n[cacheRead], s.n[cacheWrite], s.n[cacheWrite1h], s.n[output] = t.Fresh, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Output
	s.credit(cost, r.Cost)
	s.credit(list, r.List)
	s.count(pending, r.Unpriced && r.used())
	if !r.Superseded {
		r.shareOutcome(s)
	}
}

func (r *Row) used() bool { return r.Tokens != pricing.Tokens{} }

// shareWaste charges an earlier attempt against the savings of its request, whose last row has the counterfactuals.
func (r *Row) shareWaste(s *sums) {
	s.credit(headroom, r.List)
	if r.Labels[Place] != External {
		s.debit(onBox, r.Cost)
	}
}

func (r *Row) shareOutcome(s *sums) {
	s.n[requests] = 1
	s.count(failed, r.Outcome == Failed)
	s.count(cancelled, r.Outcome == Cancelled)
	s.count(estimated, r.TokensEstimated || r.Status == Estimated)
	s.count(cacheUnreported, r.CacheUnreported)
	s.count(cacheHits, r.Cache != "")
	s.count(retried, len(r.Attempts) > 1)
	if r.Outcome == Answered && r.Cache == "" {
		s.n[timed] = 1
		s.n[queuedMicros], s.n[firstTokenMicros], s.n[tookMicros] = r.Queued.Microseconds(), r.FirstToken.Microseconds(), r.Took.Microseconds()
	}
}

func (r *Row) shareOnBox(s *sums) {
	switch {
	case r.Labels[Place] == External, r.Unpriced:
	case r.Comparison.Cost == nil:
		s.n[noComparison] = 1
	default:
		s.credit(onBox, *r.Comparison.Cost)
		s.debit(onBox, r.Cost)
	}
}

func (r *Row) shareOptimization(s *sums) {
	switch {
	case r.Reference.Model == "": // it was never compared, and so saved nothing
		s.credit(reference, r.List)
	case r.Reference.Cost == nil:
		s.n[noReference] = 1
	case !r.Unpriced:
		s.credit(reference, *r.Reference.Cost)
		s.credit(compression, r.Compression)
		if r.Cache != "" {
			s.credit(replayed, *r.Reference.Cost)
			s.debit(replayed, r.Compression)
		}
	}
	if r.Floor.Cost != nil && !r.Unpriced {
		s.credit(floor, *r.Floor.Cost)
		s.credit(headroom, r.List)
		s.debit(headroom, *r.Floor.Cost)
	}
}

// maxError keeps one wild estimate from overflowing a sum of errors.
const maxError = 1e5

// shareAccuracy sets the list price of all the billed attempts against the one estimate.
func (r *Row) shareAccuracy(s *sums) {
	if r.Estimate == nil || r.Unpriced {
		return
	}
	actual, billed := r.List, r.used()
	for a := range r.earlier {
		actual, billed = actual.Add(a.List), true
	}
	if !billed {
		return
	}
	s.n[withEstimate] = 1
	s.credit(estimate, *r.Estimate)
	s.credit(delta, actual)
	s.debit(delta, *r.Estimate)
	if actual.IsPositive() {
		s.n[scored] = 1
		s.n[errorPPM] = int64(math.Round(1e6 * min(math.Abs(1-exact.Of(*r.Estimate).Roughly()/exact.Of(actual).Roughly()), maxError)))
	}
}

// earlier yields the attempts that have a row of their own.
func (r *Row) earlier(yield func(*Attempt) bool) {
	for i := range r.Attempts {
		if a := &r.Attempts[i]; a.Row != (ID{}) && a.Row != r.ID && !yield(a) {
			return
		}
	}
}

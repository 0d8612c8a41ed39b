package meter

import (
	"math"
	"slices"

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
	case r.Superseded && !r.Part:
		r.shareWaste(&s)
	case r.used():
		r.shareOnBox(&s)
		r.shareOptimization(&s)
		r.shareUnrealized(&s)
		r.shareAccuracy(&s)
	default:
		r.shareAccuracy(&s)
	}
	return &s
}

// shareTotals is the part that Totals shows.
func (r *Row) shareTotals(s *sums) {
	s.count(voided, r.Void != nil)
	if r.Own || r.Outcome == Refused {
		s.count(refused, !r.Own)
		return
	}
	s.n[fresh] = r.Tokens.Fresh
	s.n[cacheRead] = r.Tokens.CacheRead
	s.n[cacheWrite] = r.Tokens.CacheWrite
	s.n[cacheWrite1h] = r.Tokens.CacheWrite1h
	s.n[output] = r.Tokens.Output
	r.shareEngineTime(s)
	s.credit(cost, r.Cost)
	s.credit(list, r.List)
	s.count(pending, r.Unpriced && r.used())
	if !r.Superseded {
		r.shareOutcome(s)
	}
}

func (r *Row) used() bool { return r.Tokens != pricing.Tokens{} || r.Searches > 0 && r.Void == nil }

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
	s.count(retried, r.wasRetried())
	if r.Outcome == Answered && r.Cache == "" {
		s.n[timed] = 1
		s.n[queuedMicros] = r.Queued.Microseconds()
		s.n[firstTokenMicros] = r.FirstToken.Microseconds()
		s.n[tookMicros] = r.Took.Microseconds()
	}
}

// wasRetried reports whether an attempt followed one that had not answered.
func (r *Row) wasRetried() bool {
	followed := r.Attempts[:max(0, len(r.Attempts)-1)]
	return slices.ContainsFunc(followed, func(a Attempt) bool { return a.Outcome != Answered && a.Model != SearchModel })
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
	case r.Reference.Model == "":
		// The row was never compared, and so saved nothing.
		s.credit(reference, r.List)
	case r.Reference.Cost == nil:
		// The row counts as having saved nothing, so that the other rows' savings can still be summed.
		s.n[noReference] = 1
		s.credit(reference, r.List)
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
	actual := r.List
	billed := r.used()
	for a := range r.earlier {
		actual = actual.Add(a.List)
		billed = true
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
		ratio := r.Estimate.InexactFloat64() / actual.InexactFloat64()
		relativeError := min(math.Abs(1-ratio), maxError)
		s.n[errorPPM] = int64(math.Round(1e6 * relativeError))
	}
}

// earlier yields the attempts that have a row of their own.
func (r *Row) earlier(yield func(*Attempt) bool) {
	for i := range r.Attempts {
		a := &r.Attempts[i]
		hasOwnRow := a.Row != (ID{}) && a.Row != r.ID
		if hasOwnRow && !yield(a) {
			return
		}
	}
}

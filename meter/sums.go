package meter

import (
	"math"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/exact"
)

// A term is one of the things that rows are summed in. The numbers are part of
// the store's format: a new term takes the next free number of its kind.
type term uint8

// Money.
const (
	cost term = iota
	list
	onBox
	reference
	compression
	replayed // what the response cache saved
	overhead
	floor
	headroom
	estimate
	delta
	repeated
	shadowed

	moneyTerms term = 14
)

// Counts.
const (
	requests term = moneyTerms + iota
	fresh
	cacheRead
	cacheWrite
	cacheWrite1h
	output
	refused
	failed
	cancelled
	estimated
	cacheUnreported
	pending
	cacheHits
	retried
	noComparison
	noReference
	withEstimate
	scored   // requests that have a percentage error
	errorPPM // their absolute errors, in parts per million
	timed    // requests that an engine answered
	queuedMicros
	firstTokenMicros
	tookMicros
	repeats
	shadows

	terms
)

// unitExponent makes the unit of money a millionth of a millionth of a dollar:
// one token at a rate that has six decimals.
const unitExponent = -12

// sums is the exact sum of some rows. It adds integers, which is a hundred times
// quicker than adding decimals, and keeps a decimal for what they cannot hold.
type sums struct {
	n    [terms]int64
	rest *[moneyTerms]decimal.Decimal // nil unless an amount was too fine or too great; never changed in place
}

func (s *sums) count(t term, counts bool) { s.n[t] += one(counts) }

func one(counts bool) int64 {
	if counts {
		return 1
	}
	return 0
}

var zeroUnits = decimal.New(0, unitExponent)

func (s *sums) money(t term) decimal.Decimal {
	amount := zeroUnits
	if s.n[t] != 0 {
		amount = decimal.New(s.n[t], unitExponent)
	}
	if s.rest != nil {
		return amount.Add(s.rest[t])
	}
	return amount
}

func (s *sums) credit(t term, amount decimal.Decimal) { s.post(t, amount, 1) }
func (s *sums) debit(t term, amount decimal.Decimal)  { s.post(t, amount, -1) }

func (s *sums) post(t term, amount decimal.Decimal, sign int64) {
	if units, ok := exact.Of(amount).Units(unitExponent); ok {
		s.addUnits(t, sign*units)
	} else {
		s.addRest(t, amount.Mul(decimal.NewFromInt(sign)))
	}
}

// overflowed counts the least integer too, since it cannot be negated.
func overflowed(sum, a, b int64) bool { return (sum^a)&(sum^b) < 0 || sum == math.MinInt64 }

func (s *sums) addUnits(t term, units int64) {
	sum := s.n[t] + units
	if overflowed(sum, s.n[t], units) {
		s.addRest(t, decimal.New(units, unitExponent))
		return
	}
	s.n[t] = sum
}

func (s *sums) addRest(t term, amount decimal.Decimal) {
	var rest [moneyTerms]decimal.Decimal
	if s.rest != nil {
		rest = *s.rest
	}
	rest[t] = rest[t].Add(amount)
	s.rest = &rest
}

func (s *sums) add(u *sums) {
	for t, units := range u.n[:moneyTerms] {
		if sum := s.n[t] + units; overflowed(sum, s.n[t], units) {
			s.addUnits(term(t), units)
		} else {
			s.n[t] = sum
		}
	}
	for t := int(moneyTerms); t < int(terms); t++ {
		s.n[t] += u.n[t]
	}
	if u.rest != nil {
		for t, amount := range u.rest {
			if !amount.IsZero() {
				s.addRest(term(t), amount)
			}
		}
	}
}

func (s *sums) negated() *sums {
	var minus sums
	for t, n := range s.n {
		minus.n[t] = -n
	}
	if s.rest != nil {
		for t, amount := range s.rest {
			minus.addRest(term(t), amount.Neg())
		}
	}
	return &minus
}

func addTo[K comparable](all map[K]*sums, key K, s *sums) {
	if sum := all[key]; sum != nil {
		sum.add(s)
	} else {
		all[key] = new(*s)
	}
}

package meter

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/shopspring/decimal"

	"launchpad/pricing"
)

// A term is one of the things that rows are summed in. The numbers are part of
// the store's format: a new term takes the next free number of its kind, and reads
// as 0 in older sums. There is room for 14 terms of money, and 63 in all.
type term uint8

// Money.
const (
	cost term = iota
	list
	onBox
	reference
	compression
	// replayed is what the response cache saved.
	replayed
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
	// scored counts the requests whose estimate has a percentage error.
	scored
	// errorPPM sums their absolute errors, in parts per million.
	errorPPM
	// timed counts the requests that an engine answered.
	timed
	queuedMicros
	firstTokenMicros
	tookMicros
	repeats
	shadows
	voided
	// engineMicros sums the rows' engine times, and engineTimedWork the Work of the rows that have one.
	engineMicros
	engineTimedWork

	terms
)

// unitExponent makes the unit of money a millionth of a millionth of a dollar:
// one token at a rate that has six decimals.
const unitExponent = -12

// sums is the exact sum of some rows. It adds integers, which is a hundred times
// quicker than adding decimals, and keeps a decimal for what they cannot hold.
type sums struct {
	n [terms]int64
	// rest is nil unless an amount was too fine or too great for n. It is never changed in place.
	rest *[moneyTerms]decimal.Decimal
}

func (s *sums) count(t term, counts bool) { s.n[t] += one(counts) }

// one is 1 for true and 0 for false.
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

func (s *sums) credit(t term, amount decimal.Decimal) { s.addAmount(t, amount, 1) }
func (s *sums) debit(t term, amount decimal.Decimal)  { s.addAmount(t, amount, -1) }

func (s *sums) addAmount(t term, amount decimal.Decimal, sign int64) {
	if units, ok := wholeUnits(amount, unitExponent); ok {
		s.addUnits(t, sign*units)
	} else {
		s.addRest(t, amount.Mul(decimal.NewFromInt(sign)))
	}
}

// overflowed reports whether a + b wrapped around to sum. The least integer counts too, since it cannot be negated.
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

// add adds u to s. Money stays exact at any size. A count wraps around if it
// overflows, so that subtracting the same rows again restores it exactly. Sums
// that are shown go through capTokens.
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

// capTokens brings each count of tokens into the range from 0 to pricing.MaxTokens. Only
// rows from format 1, whose counts had no bound, can take one outside it. Voiding them mends it.
func (s *sums) capTokens() {
	for t := fresh; t <= output; t++ {
		hasWrapped := s.n[t] < 0
		if hasWrapped || s.n[t] > pricing.MaxTokens {
			s.n[t] = pricing.MaxTokens
		}
	}
}

// addCapped is add for sums that are shown. u must be capped already.
func (s *sums) addCapped(u *sums) {
	s.add(u)
	s.capTokens()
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

// append stores the sums as a set of bits, one for rest and one for each term
// that is not 0. Those terms follow, and then rest if there is any.
func (s *sums) append(dst []byte) []byte {
	set := uint64(one(s.rest != nil))
	for t, n := range s.n {
		set |= uint64(one(n != 0)) << (t + 1)
	}
	dst = binary.AppendUvarint(dst, set)
	for _, n := range s.n {
		if n != 0 {
			dst = binary.AppendVarint(dst, n)
		}
	}
	if s.rest == nil {
		return dst
	}
	c := coder{data: dst}
	for _, amount := range s.rest {
		c.money(&amount)
	}
	return c.data
}

// cut is the inverse of append. It returns what follows the sums.
func (s *sums) cut(src []byte) (following []byte, err error) {
	*s = sums{}
	set, size := binary.Uvarint(src)
	if size <= 0 || set>>(terms+1) != 0 {
		return nil, errDamaged
	}
	src = src[size:]
	for left := set >> 1; left != 0; left &= left - 1 {
		value, size := binary.Varint(src)
		if size <= 0 {
			return nil, errDamaged
		}
		s.n[bits.TrailingZeros64(left)] = value
		src = src[size:]
	}
	if set&1 == 0 {
		return src, nil
	}
	c := coder{data: src, reading: true}
	s.rest = new([moneyTerms]decimal.Decimal)
	for t := range s.rest {
		c.money(&s.rest[t])
	}
	return c.data, c.err
}

// Package exact is decimal arithmetic for the path of a request. It gives the
// results that package decimal gives, and allocates nothing while they fit in 63 bits.
package exact

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"
)

// Number is a decimal. The zero Number is 0.
type Number struct {
	// The value is digits × 10^exp. digits is never math.MinInt64, which cannot be negated.
	digits int64
	exp    int32
	// large holds the value instead, if it does not fit in digits.
	large *decimal.Decimal
}

// maxDigits is how many decimal digits an int64 is sure to hold.
const maxDigits = 18

// Of converts a decimal.
func Of(d decimal.Decimal) Number {
	if d.NumDigits() > maxDigits {
		return Number{large: new(d)}
	}
	return Number{digits: d.CoefficientInt64(), exp: d.Exponent()}
}

// New returns digits × 10^exp.
func New(digits int64, exp int32) Number {
	if digits == math.MinInt64 {
		return Of(decimal.New(digits, exp))
	}
	return Number{digits: digits, exp: exp}
}

// Int converts a whole number.
func Int(n int64) Number { return New(n, 0) }

// Decimal converts back.
func (a Number) Decimal() decimal.Decimal {
	if a.large != nil {
		return *a.large
	}
	return decimal.New(a.digits, a.exp)
}

// Units returns a as a count of 10^exp, if it is a whole count that fits.
func (a Number) Units(exp int32) (units int64, ok bool) {
	shift := int(a.exp - exp)
	switch {
	case a.large != nil:
		return 0, false
	case shift == 0 || a.digits == 0:
		return a.digits, true
	case shift > maxDigits || shift < -maxDigits:
		return 0, false
	case shift > 0:
		return product(a.digits, int64(math.Pow10(shift)))
	default:
		scale := int64(math.Pow10(-shift))
		return a.digits / scale, a.digits%scale == 0
	}
}

// Roughly returns a as a float, for percentages and metrics only.
func (a Number) Roughly() float64 {
	if a.large != nil {
		return a.large.InexactFloat64()
	}
	return float64(a.digits) * math.Pow10(int(a.exp))
}

// Append appends a as a decimal's String writes it: with no exponent, and no zero at the end of a fraction.
func (a Number) Append(dst []byte) []byte {
	if a.large != nil || a.exp > 0 {
		return append(dst, a.Decimal().String()...)
	}
	for ; a.exp < 0 && a.digits%10 == 0; a.exp++ {
		a.digits /= 10
	}
	if a.digits < 0 {
		dst = append(dst, '-')
		a.digits = -a.digits
	}
	var buf [maxDigits + 1]byte
	digits := strconv.AppendInt(buf[:0], a.digits, 10)
	for range 1 - int(a.exp) - len(digits) {
		dst = append(dst, '0')
	}
	dst = append(dst, digits...)
	if a.exp < 0 {
		dst = slices.Insert(dst, len(dst)+int(a.exp), '.')
	}
	return dst
}

// product returns x × y, and whether that fits.
func product(x, y int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
	return x * y, high == 0 && low <= math.MaxInt64
}

// aligned returns both as counts of the finer one's unit.
func aligned(a, b Number) (x, y int64, exp int32, ok bool) {
	exp = min(a.exp, b.exp)
	x, xFits := a.Units(exp)
	y, yFits := b.Units(exp)
	return x, y, exp, xFits && yFits
}

// Add returns a + b.
func (a Number) Add(b Number) Number {
	x, y, exp, ok := aligned(a, b)
	overflows := (x+y > x) != (y > 0)
	if ok && !overflows {
		return New(x+y, exp)
	}
	return Of(a.Decimal().Add(b.Decimal()))
}

// Sub returns a − b.
func (a Number) Sub(b Number) Number { return a.Add(b.Mul(Number{digits: -1})) }

// Mul returns a × b.
func (a Number) Mul(b Number) Number {
	if digits, ok := product(a.digits, b.digits); ok && a.large == nil && b.large == nil {
		return Number{digits: digits, exp: a.exp + b.exp}
	}
	return Of(a.Decimal().Mul(b.Decimal()))
}

// Above reports whether a > b.
func (a Number) Above(b Number) bool { return a.Cmp(b) > 0 }

// Cmp returns −1, 0 or 1 as a is below, at or above b.
func (a Number) Cmp(b Number) int {
	if x, y, _, ok := aligned(a, b); ok {
		return cmp.Compare(x, y)
	}
	return a.Decimal().Cmp(b.Decimal())
}

// IsZero reports whether a is 0.
func (a Number) IsZero() bool { return a.large == nil && a.digits == 0 }

// Max returns the greater of the two.
func Max(a, b Number) Number {
	if b.Above(a) {
		return b
	}
	return a
}

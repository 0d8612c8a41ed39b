package meter

import (
	"math"
	"math/bits"

	"github.com/shopspring/decimal"
)

// maxDigits is how many decimal digits an int64 is sure to hold.
const maxDigits = 18

// wholeUnits returns an amount as a count of 10^exponent, if it is a whole count that fits. It allocates nothing.
func wholeUnits(amount decimal.Decimal, exponent int32) (units int64, fits bool) {
	if amount.NumDigits() > maxDigits {
		return 0, false
	}
	digits := amount.CoefficientInt64()
	shift := int(amount.Exponent() - exponent)
	switch {
	case shift == 0 || digits == 0:
		return digits, true
	case shift > maxDigits || shift < -maxDigits:
		return 0, false
	case shift < 0:
		scale := int64(math.Pow10(-shift))
		return digits / scale, digits%scale == 0
	}
	scale := int64(math.Pow10(shift))
	high, low := bits.Mul64(uint64(max(digits, -digits)), uint64(scale))
	return digits * scale, high == 0 && low <= math.MaxInt64
}

package meter

import (
	"math/rand/v2"
	"testing"

	"github.com/shopspring/decimal"
)

func TestWholeUnitsAreTheAmountExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20_000 {
		amount := decimal.New((random.Int64()-random.Int64())>>random.IntN(64), int32(random.IntN(40)-30))
		exponent := int32(-random.IntN(20))
		shifted := amount.Shift(-exponent)
		units, fits := wholeUnits(amount, exponent)
		if fits && !shifted.Equal(decimal.NewFromInt(units)) {
			t.Fatalf("%s is not %d × 10^%d", amount, units, exponent)
		}
		isSmall := shifted.IsInteger() && shifted.Abs().LessThan(decimal.New(1, maxDigits)) && amount.NumDigits() <= maxDigits
		if isSmall && !fits {
			t.Fatalf("%s does not fit units of 10^%d", amount, exponent)
		}
	}
}

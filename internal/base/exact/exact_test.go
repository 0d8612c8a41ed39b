package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/shopspring/decimal"
)

// number is often near where an int64 ends.
func number(r *rand.Rand) Number {
	edges := []int64{0, 1, -1, math.MaxInt64, math.MinInt64, math.MinInt64 + 1, 1e18, 1e18 - 1, 1 << 62, -1 << 62, 3037000500}
	exp := int32(r.IntN(3) * (r.IntN(25) - 20))
	switch r.IntN(4) {
	case 0:
		return New(edges[r.IntN(len(edges))], exp)
	case 1:
		return Of(decimal.NewFromBigInt(new(big.Int).Lsh(big.NewInt(r.Int64()-r.Int64()), r.UintN(20)), exp))
	}
	return New((r.Int64()-r.Int64())>>r.IntN(64), exp)
}

func TestEveryResultIsTheDecimalsOwn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		a, b := number(r), number(r)
		x, y := a.Decimal(), b.Decimal()
		for op, pair := range map[string][2]decimal.Decimal{
			"+": {a.Add(b).Decimal(), x.Add(y)}, "−": {a.Sub(b).Decimal(), x.Sub(y)}, "×": {a.Mul(b).Decimal(), x.Mul(y)},
			"max": {Max(a, b).Decimal(), decimal.Max(x, y)}, "+ and −": {a.Add(b).Sub(a).Decimal(), y},
		} {
			if !pair[0].Equal(pair[1]) {
				t.Fatalf("%s %s %s: got %s, want %s", x, op, y, pair[0], pair[1])
			}
		}
		if a.Cmp(b) != x.Cmp(y) || a.IsZero() != x.IsZero() {
			t.Fatalf("%s against %s: got %d", x, y, a.Cmp(b))
		}
		if got := string(a.Append([]byte("="))); got != "="+x.String() {
			t.Fatalf("%s is written as %s", x, got)
		}
		if units, ok := a.Units(-12); ok && !decimal.New(units, -12).Equal(x) {
			t.Fatalf("%s is not %d units", x, units)
		}
	}
}

func TestUsualAmountsAllocateNothing(t *testing.T) {
	rate, limit := decimal.RequireFromString("0.015"), decimal.RequireFromString("1000000")
	allocations := testing.AllocsPerRun(10, func() {
		if left := Of(limit).Sub(New(128_000, -6).Mul(Of(rate))); left.Cmp(New(99999999808, -5)) != 0 {
			t.Error(left.Decimal())
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

package statement

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

func TestEveryListAddsUpAndNoTeamOrLineIsOffByACent(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lines []Line
		var exact decimal.Decimal
		for team := range random.IntN(8) {
			for model := range 1 + random.IntN(5) {
				cost := decimal.New(random.Int64N(30_000), -int32(2+random.IntN(6)))
				exact = exact.Add(cost)
				provider := []string{"", "lab"}[model%2]
				lines = append(lines, NewLine([]string{"", "A", "B"}[team%3], fmt.Sprint("team", team), provider, fmt.Sprint(model), meter.Totals{Cost: cost}))
			}
		}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })

		s := New(Period{}, time.Time{}, lines, nil)

		if !s.Total.Cost.Equal(exact) || !s.Total.Amount.Equal(exact.Round(2)) || !s.Total.Local.Add(s.Total.External).Equal(s.Total.Amount) {
			t.Fatalf("seed %d: the total of %s is %+v", seed, exact, s.Total)
		}
		for _, list := range [][]Subtotal{s.CostCentres, s.Teams, s.Models, s.Providers} {
			var sum decimal.Decimal
			for _, row := range list {
				sum = sum.Add(row.Amount)
			}
			if !sum.Equal(s.Total.Amount) {
				t.Fatalf("seed %d: %+v sums to %s", seed, list, sum)
			}
		}
		check := func(sum Sum) {
			if sum.Amount.Sub(sum.Cost).Abs().GreaterThanOrEqual(cent) || !sum.Amount.Equal(sum.Amount.Round(2)) {
				t.Fatalf("seed %d: %s became %s", seed, sum.Cost, sum.Amount)
			}
		}
		for _, team := range s.Teams {
			check(team.Sum)
		}
		for _, line := range s.Lines {
			check(line.Sum)
		}
	}
}

package statement

import (
	"slices"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

var cent = decimal.New(1, -2)

// setAmounts rounds the total to the nearest cent, and shares it among the teams and then among each team's lines.
// So every list adds up, and no team or line is off by a whole cent. The lines of a team must be next to each other.
func setAmounts(lines []Line) {
	var total decimal.Decimal
	var teamCosts []decimal.Decimal
	teams := subtotals(lines, teamOf)
	for _, team := range teams {
		total = total.Add(team.Cost)
		teamCosts = append(teamCosts, team.Cost)
	}
	for t, teamAmount := range apportion(total.Round(2), teamCosts) {
		var costs []decimal.Decimal
		for _, line := range lines {
			if line.Team != teams[t].Name {
				break
			}
			costs = append(costs, line.Cost)
		}
		for i, amount := range apportion(teamAmount, costs) {
			lines[i].setAmount(amount)
		}
		lines = lines[len(costs):]
	}
}

func (l *Line) setAmount(amount decimal.Decimal) {
	l.Amount = amount
	if l.Place == meter.External {
		l.External = amount
	} else {
		l.Local = amount
	}
}

// apportion rounds each cost down to a cent, and gives the cents that are left of total to the greatest remainders.
func apportion(total decimal.Decimal, costs []decimal.Decimal) []decimal.Decimal {
	amounts := make([]decimal.Decimal, len(costs))
	order := make([]int, len(costs))
	left := total
	for i, cost := range costs {
		amounts[i] = cost.RoundFloor(2)
		left = left.Sub(amounts[i])
		order[i] = i
	}
	remainder := func(i int) decimal.Decimal { return costs[i].Sub(amounts[i]) }
	slices.SortStableFunc(order, func(a, b int) int { return remainder(b).Cmp(remainder(a)) })
	for _, i := range order[:left.Div(cent).IntPart()] {
		amounts[i] = amounts[i].Add(cent)
	}
	return amounts
}

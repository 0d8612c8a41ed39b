package meter

import (
	"time"

	"github.com/shopspring/decimal"
)

const (
	year = 365 * 24 * time.Hour
	// leastPace is the shortest time whose pace is projected.
	leastPace = time.Hour
	// quotientPlaces is where a quotient of money is rounded.
	quotientPlaces = 9
)

// Projection is a range's savings, kept up at the same pace for a year of 365 days.
type Projection struct {
	Days    float64          `json:"days_measured" doc:"The part of the range that lies between the first request and now."`
	OnBox   *decimal.Decimal `json:"on_box_per_year"`
	Net     *decimal.Decimal `json:"net_per_year"`
	Missing string           `json:"missing,omitempty" doc:"Why both are null. If one is, its savings are unknown."`
}

// Project takes the savings to have been made in so much time.
func (s Savings) Project(elapsed time.Duration) Projection {
	if elapsed < leastPace {
		return Projection{Missing: "less than an hour of this range has been measured"}
	}
	return Projection{Days: elapsed.Hours() / 24, OnBox: yearly(s.OnBox, elapsed), Net: yearly(s.Net, elapsed)}
}

func yearly(amount *decimal.Decimal, elapsed time.Duration) *decimal.Decimal {
	if amount == nil {
		return nil
	}
	return new(amount.Mul(decimal.NewFromInt(year.Milliseconds())).DivRound(decimal.NewFromInt(elapsed.Milliseconds()), quotientPlaces))
}

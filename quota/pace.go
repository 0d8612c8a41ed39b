package quota

import "time"

// forecastFrom is the share of a limit that must be used before its pace means anything.
const forecastFrom = 0.25

// runsOutAt is when the counter would be spent, at its average pace since the period began.
// It is zero if the counter would last the period, is spent already, or is too little used to tell.
func (c *counter) runsOutAt(now time.Time) time.Time {
	share := Share(c.used, c.amount(now))
	if c.paces() || c.spent(now) || share < forecastFrom {
		return time.Time{}
	}
	lasts := time.Duration(float64(now.Sub(c.start)) / share)
	if runsOut := c.start.Add(lasts); runsOut.Before(c.end) {
		return runsOut.Truncate(time.Second)
	}
	return time.Time{}
}

package meter

import "time"

// Window is a kind of calendar period.
type Window string

// The windows. A week starts on Monday.
const (
	Minute Window = "minute"
	Hour   Window = "hour"
	Day    Window = "day"
	Week   Window = "week"
	Month  Window = "month"
)

// Windows lists them, shortest first.
var Windows = []Window{Minute, Hour, Day, Week, Month}

// Period returns the period [start, end) that holds t, in zone.
func (w Window) Period(t time.Time, zone *time.Location) (start, end time.Time) {
	t = t.In(zone)
	year, month, day := t.Date()
	var days, months int // These are the period's length.
	switch w {
	case Minute:
		start = t.Truncate(time.Minute)
		return start, start.Add(time.Minute)
	case Hour:
		return hourOf(t)
	case Day:
		days = 1
	case Week:
		day = day - (int(t.Weekday())+6)%7
		days = 7
	default:
		day = 1
		months = 1
	}
	return midnight(year, month, day, zone), midnight(year, month+time.Month(months), day+days, zone)
}

// hourOf works from t's offset, since a wall-clock hour can occur twice. A
// clock change of half an hour cuts a period short.
func hourOf(t time.Time) (start, end time.Time) {
	_, seconds := t.Zone()
	offset := time.Duration(seconds) * time.Second
	start = t.Add(offset).Truncate(time.Hour).Add(-offset)
	end = start.Add(time.Hour)
	since, until := t.ZoneBounds()
	if since.After(start) {
		start = since
	}
	if until.After(t) && until.Before(end) {
		end = until
	}
	return start, end
}

// midnight is the first instant of a date. Some zones change their clocks at
// midnight, so that 00:00 is skipped or comes twice; time.Date promises neither.
func midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	wall := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	// At any offset, this is still the day before.
	t := wall.Add(-24 * time.Hour).In(zone)
	for {
		_, offset := t.Zone()
		_, until := t.ZoneBounds()
		first := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		switch {
		case first.Before(t):
			return t
		case !until.After(t) || first.Before(until):
			return first
		}
		t = until
	}
}

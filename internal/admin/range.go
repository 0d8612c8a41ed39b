package admin

import (
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

// Range is a run of calendar periods that ends with the current one.
type Range struct {
	Name, Title string
	window      meter.Window
	periods     int
}

// Ranges lists the ranges that can be asked for by name.
var Ranges = []Range{
	{"today", "Today", meter.Day, 1},
	{"7d", "7 days", meter.Day, 7},
	{"30d", "30 days", meter.Day, 30},
	{"month", "This month", meter.Month, 1},
	{"12m", "12 months", meter.Month, 12},
}

func (s *Service) namedRange(name string) (from, to time.Time, err error) {
	var names []string
	for _, r := range Ranges {
		names = append(names, r.Name)
		if r.Name != name {
			continue
		}
		from, to = r.window.Period(s.now(), s.zone)
		for range r.periods - 1 {
			from, _ = r.window.Period(from.Add(-1), s.zone)
		}
		return from, to, nil
	}
	return from, to, problem.Invalid("range", "%q is not one of %s", name, strings.Join(names, ", "))
}

// ParseDay reads a date, and returns when it starts and ends in a zone.
// An RFC 3339 time is its own start and end, and "" is the zero time.
func ParseDay(field, typed string, zone *time.Location) (start, end time.Time, err error) {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return start, end, nil
	}
	// In a query string, an offset's unescaped plus arrives as a space.
	if t, err := time.Parse(time.RFC3339, strings.Replace(typed, " ", "+", 1)); err == nil {
		return t, t, nil
	}
	noon, err := time.ParseInLocation(time.DateTime, typed+" 12:00:00", zone)
	if err != nil {
		return start, end, problem.Invalid(field, "%q is not a date like 2026-01-31 or a time like 2026-01-31T09:00:00Z", typed)
	}
	start, end = meter.Day.Period(noon, zone)
	if end.Year() > 9999 {
		end = end.Add(-time.Second) // JSON has no later time.
	}
	return start, end, nil
}

// stepLengths are the windows that a series can step by, and about how long they are.
var stepLengths = map[meter.Window]time.Duration{
	meter.Minute: time.Minute,
	meter.Hour:   time.Hour,
	meter.Day:    24 * time.Hour,
	meter.Week:   7 * 24 * time.Hour,
	meter.Month:  28 * 24 * time.Hour,
}

// Points is about how many points a filter's series has at a step.
func Points(f meter.Filter, step meter.Window) int { return int(f.To.Sub(f.From) / stepLengths[step]) }

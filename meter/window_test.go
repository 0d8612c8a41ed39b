package meter

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestPeriodsFollowTheCalendarOfTheZone(t *testing.T) {
	for _, c := range []struct {
		window               Window
		zone, at, start, end string
	}{
		{Month, "Asia/Tokyo", "2027-02-01T00:01:00+09:00", "2027-02-01T00:00:00+09:00", "2027-03-01T00:00:00+09:00"},
		{Month, "Asia/Tokyo", "2027-12-31T23:59:59+09:00", "2027-12-01T00:00:00+09:00", "2028-01-01T00:00:00+09:00"},
		{Week, "UTC", "2027-01-03T12:00:00Z", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"},
		{Day, "Europe/Berlin", "2026-03-29T12:00:00+02:00", "2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00"},
		{Day, "America/Santiago", "2024-09-08T12:00:00-03:00", "2024-09-08T01:00:00-03:00", "2024-09-09T00:00:00-03:00"},
		{Day, "America/Havana", "2024-11-03T00:30:00-05:00", "2024-11-03T00:00:00-04:00", "2024-11-04T00:00:00-05:00"},
		{Hour, "America/New_York", "2026-11-01T01:30:00-05:00", "2026-11-01T01:00:00-05:00", "2026-11-01T02:00:00-05:00"},
		{Hour, "Asia/Kathmandu", "2027-01-02T10:10:00+05:45", "2027-01-02T10:00:00+05:45", "2027-01-02T11:00:00+05:45"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		at, _ := time.Parse(time.RFC3339, c.at)
		start, end := c.window.Period(at, zone)
		if start.Format(time.RFC3339) != c.start || end.Format(time.RFC3339) != c.end {
			t.Errorf("%s in %s at %s: %s to %s", c.window, c.zone, c.at, start, end)
		}
	}
}

func TestPeriodsTileTimeWithoutGaps(t *testing.T) {
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Kiritimati"} {
		zone, _ := time.LoadLocation(name)
		for _, window := range Windows[1:] {
			_, at := window.Period(time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC), zone)
			for at.Year() < 2029 {
				start, end := window.Period(at, zone)
				if lastStart, _ := window.Period(end.Add(-1), zone); !start.Equal(at) || !end.After(at) || !lastStart.Equal(at) {
					t.Fatalf("%s in %s after %s: %s to %s", window, name, at, start, end)
				}
				at = end
			}
		}
	}
}

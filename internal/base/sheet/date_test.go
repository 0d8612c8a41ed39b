package sheet

import (
	"strings"
	"testing"
)

func TestADateIsReadHoweverItIsSpelled(t *testing.T) {
	for _, cell := range []string{
		"2026-11-23", "2026-11-23T10:00:00Z", "2026-11-23 00:00:00", "2026/11/23", "20261123", "23/11/2026", "23.11.2026", "23.11.26", "23-11-2026",
		"11/23/2026", "11/23/26", "11/23/2026 12:00:00 AM", "23 November 2026", "23-Nov-26", "NOV 23, 2026", "November 23rd, 2026",
		"Monday, November 23, 2026", "Sat 23rd of Nov. 2026", "46349", "46349.5",
	} {
		if got, err := UnknownOrder.Day(cell); got != "2026-11-23" {
			t.Errorf("%s is %q: %v", cell, got, err)
		}
	}
}

func TestAnUnclearDateIsSettledByItsTableOrRefused(t *testing.T) {
	for _, c := range []struct{ cell, beside, want string }{
		{"01/02/2026", "23/11/2026", "2026-02-01"},
		{"01/02/2026", "11/23/2026", "2026-01-02"},
		{"01.02.2026", "", "2026-02-01"},
		{"02/02/2026", "", "2026-02-02"},
		{"01/02/2026", "", "write 2026-02-01 or 2026-01-02"},
		{"30/02/2026", "", "is not a date"},
		{"November 2026", "", "is not a date"},
		{"last week", "", "is not a date"},
	} {
		got, err := OrderOf(c.beside).Day(c.cell)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s beside %q: got %s, want %s", c.cell, c.beside, got, c.want)
		}
	}
}

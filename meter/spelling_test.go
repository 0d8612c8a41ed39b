package meter

import (
	"strings"
	"testing"
	"time"

	"launchpad/internal/store/storetest"
	"launchpad/pricing"
)

func TestANameIsOneInAnyCase(t *testing.T) {
	l := open(t, storetest.New(t))
	spellings := map[string][]string{"zoë": {"ZOË", "Zoë", "zoë"}, "demo": {"Demo", "demo"}, "zoe": {"zoe"}, "zoë2": {"zoë2"}}
	for _, names := range spellings {
		for day, name := range names {
			row := &Row{ID: NewID(epoch.AddDate(0, 0, day)), Outcome: Answered, Labels: Labels{Client: name, Team: name}}
			row.Price(pricing.Tokens{Fresh: 1}, Computed)
			commitAll(t, l, []*Row{row})
		}
	}
	for _, d := range []Dimension{Client, Team} {
		for name, names := range spellings {
			for _, asked := range []string{name, strings.ToUpper(name)} {
				f := Filter{Where: map[Dimension]string{d: asked}}
				totals, _ := l.Totals(f)
				receipts, _, err := l.Receipts(f, "", ID{}, 10)
				if int(totals.Requests) != len(names) || len(receipts) != len(names) {
					t.Errorf("%s %s has %d requests and %d receipts, want %d: %v", d, asked, totals.Requests, len(receipts), len(names), err)
				}
			}
		}
		groups, _, _ := l.Breakdown(Filter{To: epoch.Add(100 * time.Hour)}, d)
		for _, group := range groups {
			if int(group.Requests) != len(spellings[group.Value]) {
				t.Errorf("by %s, %s has %d requests", d, group.Value, group.Requests)
			}
		}
	}
}

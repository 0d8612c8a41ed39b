package console

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/web/ui"
)

// pageRows is how many rows of a long list one page shows.
const pageRows = 50

// clientsTabs are the views of the Clients page, by the address's view.
var clientsTabs = map[string]view{
	"teams": showTeams, policyView: showMemberPolicy, "limits": showLimits, "alerts": showAlertList, "import": showClientImport, "links": showKeyLinks,
	"people": showPeople, "raises": showRaiseRequests,
}

type clientRow struct {
	access.Client
	// limit is the most urgent that binds it, or nil.
	limit *gauge
	// keys counts the keys that work.
	keys     int
	lastUsed time.Time
	// spend is this month's.
	spend decimal.Decimal
}

type clientsView struct {
	*visit
	search, team string
	// total counts the clients before the search.
	total int
	rows  []*clientRow
	pages ui.Pages
	teams []access.Team
}

func showClients(v *visit) (templ.Component, error) {
	if show := clientsTabs[v.c.Query("view")]; show != nil {
		return show(v)
	}
	clients := lookUp(v, v.service.Clients)
	page := &clientsView{visit: v, search: v.c.Query("q"), team: v.c.Query("team"), total: len(clients), teams: lookUp(v, v.service.Teams)}
	err := page.list(admin.ClientFilter{Team: page.team, Search: page.search})
	return clientsPage(page), err
}

// list fills in one page of the clients that a filter picks, those nearest a limit first.
func (p *clientsView) list(filter admin.ClientFilter) error {
	listed, err := p.service.ListClients(p.who, filter)
	if err != nil {
		return err
	}
	for _, client := range listed {
		row := &clientRow{Client: client.Client}
		if client.Limit != nil {
			row.limit = new(gaugeOf(*client.Limit, p.now))
		}
		p.rows = append(p.rows, row)
	}
	slices.SortStableFunc(p.rows, func(a, b *clientRow) int { return mostUrgentFirst(a.limit, b.limit) })
	p.rows, p.pages = paged(p.visit, p.rows)
	return p.fillRows()
}

// fillRows looks up what only the rows that are shown need.
func (p *clientsView) fillRows() error {
	spend, err := p.service.MonthSpend(p.who)
	if err != nil {
		return err
	}
	for _, row := range p.rows {
		keys, _ := p.service.Keys(p.who, row.Name) // A client that was just deleted has none.
		row.countKeys(keys, p.now)
		row.spend = spend[row.Name]
	}
	return nil
}

func (r *clientRow) countKeys(keys []access.Key, now time.Time) {
	for _, key := range keys {
		if key.Works(now) {
			r.keys++
		}
		if key.LastUsed.After(r.lastUsed) {
			r.lastUsed = key.LastUsed
		}
	}
}

// paged returns the rows of the page that the address asks for.
func paged[T any](v *visit, rows []T) ([]T, ui.Pages) {
	last := max(1, (len(rows)+pageRows-1)/pageRows)
	// Anything that is not a number asks for the first page.
	asked, _ := strconv.Atoi(v.c.Query("page"))
	n := min(max(asked, 1), last)
	link := func(n int) string {
		if n < 1 || n > last {
			return ""
		}
		return address(v.c.Request.URL.EscapedPath(), v.c.Request.URL.Query(), "page", strconv.Itoa(n))
	}
	from := (n - 1) * pageRows
	to := min(n*pageRows, len(rows))
	place := fmt.Sprintf("%s to %s of %s", ui.Count(from+1), ui.Count(to), ui.Count(len(rows)))
	return rows[from:to], ui.Pages{Place: place, Previous: link(n - 1), Next: link(n + 1)}
}

var clientsActions = joinActions(teamActions, memberPolicyActions, tierActions, limitActions, clientImportActions, keyLinkActions, peopleActions, raiseRequestActions, map[string]action{
	"create-client": func(v *visit) (outcome, error) {
		client, err := v.service.CreateClient(v.who, v.form("name"), access.ClientSettings{Team: v.form("team")})
		if err != nil {
			return outcome{}, err
		}
		return v.createKey(client.Name, access.KeySettings{Label: "first key"})
	},
	"add-limit": func(v *visit) (outcome, error) { return v.addLimit(v.form("scope"), v.form("name")) },
})

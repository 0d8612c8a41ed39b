package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/quota"
	"launchpad/web/ui"
)

// pageRows is how many rows of a long list one page shows.
const pageRows = 50

func clientPath(name string) string { return "/clients/" + url.PathEscape(name) }

type clientRow struct {
	access.Client
	keys     int // that work
	lastUsed time.Time
	spend    decimal.Decimal // this month
	fullest  gauge
	limited  bool
}

type clientsView struct {
	*visit
	search  string
	total   int // before the search
	rows    []clientRow
	pages   ui.Pages
	teams   []access.Team
	members map[string]int
}

func showClients(v *visit) (templ.Component, error) {
	month, err := v.UsageIn("month", "by", "client")
	if err != nil {
		return nil, err
	}
	spend := map[string]decimal.Decimal{}
	for _, group := range month.Groups {
		spend[group.Value] = group.Cost
	}
	clients := v.Directory.Clients()
	page := &clientsView{visit: v, search: v.c.Query("q"), total: len(clients), teams: v.Directory.Teams(), members: map[string]int{}}
	search := access.Fold(page.search)
	for _, client := range clients {
		page.members[client.Team]++
		if search != "" && !strings.Contains(access.Fold(client.Name), search) && !strings.Contains(access.Fold(client.Team), search) {
			continue
		}
		gauges, err := v.gauges(quota.Owner{Scope: quota.Client, Name: client.Name})
		if err != nil {
			return nil, err
		}
		row := clientRow{Client: client, spend: spend[client.Name], limited: len(gauges) > 0}
		if row.limited {
			row.fullest = gauges[0]
		}
		page.rows = append(page.rows, row)
	}
	slices.SortStableFunc(page.rows, func(a, b clientRow) int { return cmp.Compare(b.fullest.used, a.fullest.used) })
	page.rows, page.pages = paged(v, page.rows)
	for i := range page.rows {
		page.rows[i].countKeys(v.Directory.Keys(page.rows[i].Name), v.now)
	}
	return clientsPage(page), nil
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
	asked, _ := strconv.Atoi(v.c.Query("page")) // anything else is the first page
	n := min(max(asked, 1), last)
	link := func(n int) string {
		if n < 1 || n > last {
			return ""
		}
		return address(v.c.Request.URL.EscapedPath(), v.c.Request.URL.Query(), "page", strconv.Itoa(n))
	}
	from, to := (n-1)*pageRows, min(n*pageRows, len(rows))
	place := fmt.Sprintf("%s to %s of %s", ui.Count(from+1), ui.Count(to), ui.Count(len(rows)))
	return rows[from:to], ui.Pages{Place: place, Previous: link(n - 1), Next: link(n + 1)}
}

func teamOptions(teams []access.Team) []ui.Option {
	options := []ui.Option{{Label: "No team"}}
	for _, team := range teams {
		options = append(options, ui.Options(team.Name)...)
	}
	return options
}

func (v *visit) teamSettings() access.TeamSettings {
	return access.TeamSettings{ShareCache: v.form("share_cache") != ""}
}

var clientsActions = map[string]action{
	"create-client": func(v *visit) (outcome, error) {
		client, err := v.CreateClient(v.by(), v.form("name"), access.ClientSettings{Team: v.form("team")})
		if err != nil {
			return outcome{}, err
		}
		return v.issued(v.Directory.CreateKey(v.by(), client.Name, access.KeySettings{Label: "first key"}))
	},
	"create-team": func(v *visit) (outcome, error) {
		_, err := v.Directory.CreateTeam(v.by(), v.form("name"), v.teamSettings())
		return notice("Team created.", err)
	},
	"edit-team": func(v *visit) (outcome, error) {
		_, err := v.Directory.UpdateTeam(v.by(), v.subject(), v.teamSettings())
		return notice("Team saved.", err)
	},
	"delete-team": func(v *visit) (outcome, error) {
		return notice("Team deleted.", v.DeleteTeam(v.by(), v.subject()))
	},
}

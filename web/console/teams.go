package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/quota"
	"launchpad/web/ui"
)

type teamRow struct {
	access.Team
	members int
	gauges  []gauge
}

func showTeams(v *visit) (templ.Component, error) {
	members := map[string]int{}
	for _, client := range lookUp(v, v.service.Clients) {
		members[client.Team]++
	}
	search := access.Fold(v.c.Query("q"))
	var rows []teamRow
	for _, team := range lookUp(v, v.service.Teams) {
		if !strings.Contains(access.Fold(team.Name), search) {
			continue
		}
		gauges, err := v.gauges(quota.Owner{Scope: quota.Team, Name: team.Name})
		if err != nil {
			return nil, err
		}
		rows = append(rows, teamRow{team, members[team.Name], gauges})
	}
	slices.SortStableFunc(rows, func(a, b teamRow) int { return fullestFirst(a.gauges, b.gauges) })
	rows, pages := paged(v, rows)
	return teamsPage(v, rows, pages), nil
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

var teamActions = map[string]action{
	"create-team": func(v *visit) (outcome, error) {
		_, err := v.service.CreateTeam(v.who, v.form("name"), v.teamSettings())
		return notice("Team created.", err)
	},
	"edit-team": func(v *visit) (outcome, error) {
		_, err := v.service.UpdateTeam(v.who, v.seen(), v.subject(), v.teamSettings())
		return notice("Team saved.", err)
	},
	"delete-team": func(v *visit) (outcome, error) {
		return notice("Team deleted.", v.service.DeleteTeam(v.who, v.seen(), v.subject()))
	},
}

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
	members []string
	// limit is the most urgent of the team's, or nil.
	limit *gauge
}

func showTeams(v *visit) (templ.Component, error) {
	members := map[string][]string{}
	for _, client := range lookUp(v, v.service.Clients) {
		members[client.Team] = append(members[client.Team], client.Name)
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
		row := teamRow{Team: team, members: members[team.Name]}
		if len(gauges) > 0 {
			row.limit = &gauges[0]
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b teamRow) int { return mostUrgentFirst(a.limit, b.limit) })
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

// teamChoices lists where a client can be put. A lead cannot put one outside their teams.
func (v *visit) teamChoices() []ui.Option {
	options := teamOptions(lookUp(v, v.service.Teams))
	if v.who.IsLead() {
		return options[1:]
	}
	return options
}

func (v *visit) teamSettings() access.TeamSettings {
	return access.TeamSettings{ShareCache: v.form("share_cache") != "", CostCentre: v.form("cost_centre")}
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

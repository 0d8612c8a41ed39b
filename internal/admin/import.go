package admin

import (
	"cmp"
	"fmt"
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/admin/roster"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// What an import makes of a row.
const (
	RowNew     = "new"
	RowExists  = "exists"
	RowInvalid = "invalid"
)

// Import is what a file of clients would do, or did.
type Import struct {
	New      int         `json:"new"`
	Existing int         `json:"existing" doc:"Clients that exist already are left as they are."`
	Invalid  int         `json:"invalid" doc:"Nothing is imported while any row is invalid."`
	NewTeams []string    `json:"new_teams"`
	Ignored  []string    `json:"ignored_columns"`
	Rows     []ImportRow `json:"rows"`
}

// ImportRow is one client of a file, with the default policy applied.
type ImportRow struct {
	Line     int                   `json:"line"`
	Status   string                `json:"status" enum:"new,exists,invalid"`
	Problem  string                `json:"problem,omitempty"`
	Name     string                `json:"name"`
	Settings access.ClientSettings `json:"settings"`
	Key      access.KeySettings    `json:"key"`
	Limits   []quota.Limit         `json:"limits"`
	Link     string                `json:"link,omitempty" doc:"Hands over the client's key, once. Shown only this once."`
}

// PreviewImport reads a CSV file of clients, and changes nothing. Rows that name no team get team.
func (s *Service) PreviewImport(who Principal, file []byte, team string) (Import, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Import{}, err
	}
	read, err := roster.Read(file)
	if err != nil {
		return Import{}, err
	}
	plan := Import{NewTeams: []string{}, Ignored: append([]string{}, read.Ignored...)}
	policy, served := s.enforcer.Policy(), s.modelNames()
	lines, teams := map[string]int{}, map[string]string{"": ""}
	for _, t := range s.directory.Teams() {
		teams[access.Fold(t.Name)] = t.Name
	}
	for _, r := range read.Rows {
		if r.Err == nil && r.Settings.Team == "" && access.Fold(team) != "" {
			r.Settings.Team = team
			r.Err = r.Clean()
		}
		if unknown := without(r.Settings.Models, served); len(unknown) > 0 {
			r.Err = cmp.Or(r.Err, s.checkModels("models", unknown...))
		}
		name := access.Fold(r.Name)
		if lines[name] > 0 {
			r.Err = cmp.Or(r.Err, fmt.Errorf("line %d has the same name", lines[name]))
		}
		lines[name] = cmp.Or(lines[name], r.Line)

		row := ImportRow{Line: r.Line, Name: r.Name, Settings: r.Settings, Key: r.Key, Limits: []quota.Limit{}}
		if _, missing := s.directory.Client(r.Name); r.Err != nil {
			row.Status, row.Problem = RowInvalid, r.Err.Error()
			plan.Invalid++
		} else if missing == nil {
			row.Status = RowExists
			plan.Existing++
		} else {
			if _, known := teams[access.Fold(r.Settings.Team)]; !known {
				teams[access.Fold(r.Settings.Team)], plan.NewTeams = r.Settings.Team, append(plan.NewTeams, r.Settings.Team)
			}
			row.Status, row.Settings.Team = RowNew, teams[access.Fold(r.Settings.Team)]
			row.Limits = put(slices.Clone(policy.Limits), r.Limits...)
			if len(row.Settings.Models) == 0 {
				row.Settings.Models = policy.Models
			}
			plan.New++
		}
		plan.Rows = append(plan.Rows, row)
	}
	return plan, nil
}

// ImportClients adds a file's new clients, all or none, each with a link under origin that hands over its key.
func (s *Service) ImportClients(who Principal, file []byte, team, origin string) (Import, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Import{}, err
	}
	plan, err := s.PreviewImport(who, file, team)
	if err != nil {
		return plan, err
	}
	var added []*ImportRow
	var entrants []access.NewClient
	for i := range plan.Rows {
		switch row := &plan.Rows[i]; row.Status {
		case RowInvalid:
			return plan, problem.Invalid(roster.Field, "nothing was imported, because of line %d: %s", row.Line, row.Problem)
		case RowNew:
			added = append(added, row)
			entrants = append(entrants, access.NewClient{Name: row.Name, Settings: row.Settings, Key: row.Key, Limits: row.Limits})
		}
	}
	tokens, err := s.directory.Enrol(who.name, entrants, s.enforcer, s.now())
	if err != nil {
		return plan, err
	}
	for i, row := range added {
		row.Link = origin + KeyLinkPath(tokens[i])
	}
	return plan, nil
}

package admin

import (
	"cmp"
	"fmt"
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/admin/roster"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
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
	return s.planImport(file, team)
}

// ImportClients adds a file's new clients, all or none, each with a link under origin that hands over its key.
func (s *Service) ImportClients(who Principal, file []byte, team, origin string) (Import, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Import{}, err
	}
	var plan Import
	err := s.apply(who, func(change *setting.Change) (err error) {
		plan, err = s.planImport(file, team)
		if err != nil {
			return err
		}
		return s.enrol(change, plan.Rows, origin)
	})
	if err != nil {
		return Import{}, err
	}
	return plan, nil
}

// enrol adds the new rows' clients with their limits, and fills in those rows' links.
func (s *Service) enrol(change *setting.Change, rows []ImportRow, origin string) error {
	var added []*ImportRow
	var newClients []access.NewClient
	for i, row := range rows {
		switch row.Status {
		case RowInvalid:
			return problem.Invalid(roster.Field, "nothing was imported, because of line %d: %s", row.Line, row.Problem)
		case RowNew:
			added = append(added, &rows[i])
			newClients = append(newClients, access.NewClient{Name: row.Name, Settings: row.Settings, Key: row.Key})
		}
	}
	tokens, err := s.directory.Enrol(change, newClients)
	if err != nil {
		return err
	}
	for i, row := range added {
		row.Link = origin + pages.KeyLink(tokens[i])
		owner := quota.Owner{Scope: quota.Client, Name: row.Name}
		if err := s.enforcer.SetLimits(change, setting.Any, owner, row.Limits, s.now()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) planImport(file []byte, defaultTeam string) (Import, error) {
	read, err := roster.Read(file)
	if err != nil {
		return Import{}, err
	}
	plan := Import{NewTeams: []string{}, Ignored: append([]string{}, read.Ignored...)}
	policy := s.enforcer.Policy()
	// teams holds the spelling of each team that exists or will, by its folded name.
	teams := map[string]string{"": ""}
	for _, team := range s.directory.Teams() {
		teams[access.Fold(team.Name)] = team.Name
	}
	for _, r := range s.checkRows(read.Rows, defaultTeam) {
		row := ImportRow{Line: r.Line, Name: r.Name, Settings: r.Settings, Key: r.Key, Limits: []quota.Limit{}}
		_, missing := s.directory.Client(r.Name)
		switch {
		case r.Err != nil:
			plan.Invalid++
			row.Status = RowInvalid
			row.Problem = r.Err.Error()
		case missing == nil:
			plan.Existing++
			row.Status = RowExists
		default:
			plan.New++
			row.Status = RowNew
			team := access.Fold(r.Settings.Team)
			if _, known := teams[team]; !known {
				teams[team] = r.Settings.Team
				plan.NewTeams = append(plan.NewTeams, r.Settings.Team)
			}
			row.Settings.Team = teams[team]
			row.Limits = putLimits(slices.Clone(policy.Limits), r.Limits...)
			if len(row.Settings.Models) == 0 {
				row.Settings.Models = policy.Models
			}
		}
		plan.Rows = append(plan.Rows, row)
	}
	return plan, nil
}

// checkRows gives the default team to rows that name none, and notes the faults that a row does not show by itself.
func (s *Service) checkRows(rows []roster.Row, defaultTeam string) []roster.Row {
	served := s.modelNames()
	// firstLines holds the line on which each folded name first stands.
	firstLines := map[string]int{}
	for i := range rows {
		row := &rows[i]
		if row.Err == nil && row.Settings.Team == "" && access.Fold(defaultTeam) != "" {
			row.Settings.Team = defaultTeam
			row.Err = row.Clean()
		}
		if unknown := without(row.Settings.Models, served); len(unknown) > 0 {
			row.Err = cmp.Or(row.Err, s.checkModels("models", unknown...))
		}
		name := access.Fold(row.Name)
		if line, repeated := firstLines[name]; repeated {
			row.Err = cmp.Or(row.Err, fmt.Errorf("line %d has the same name", line))
		} else {
			firstLines[name] = row.Line
		}
	}
	return rows
}

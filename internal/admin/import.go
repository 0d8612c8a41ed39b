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
	New      int            `json:"new"`
	Existing int            `json:"existing" doc:"Clients that exist already are left as they are, except by a sync."`
	Changed  int            `json:"changed" doc:"Those of the existing clients whose rows differ from them."`
	Leavers  []ImportLeaver `json:"leavers" doc:"The clients that an earlier roster had, and this one lacks. A sync offboards them."`
	Synced   bool           `json:"synced" doc:"Whether the changes and the leavers are applied too."`
	Invalid  int            `json:"invalid" doc:"Nothing is imported while any row is invalid."`
	NewTeams []string       `json:"new_teams"`
	Ignored  []string       `json:"ignored_columns"`
	Rows     []ImportRow    `json:"rows"`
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
	Changes  []string              `json:"changes,omitempty" doc:"How an existing client differs from its row."`

	// changesSettings is true if not all of Changes are about limits.
	changesSettings bool
	// wasImported is true if an earlier roster had the client.
	wasImported bool
}

// ImportOptions says how a file is to be taken.
type ImportOptions struct {
	// Team is that of the rows that name none. If it is given, only its clients can be leavers.
	Team string
	// Sync also brings existing clients in line with their rows, and offboards the leavers.
	Sync bool
}

// PreviewImport reads a CSV file of clients, and changes nothing.
func (s *Service) PreviewImport(who Principal, file []byte, options ImportOptions) (Import, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Import{}, err
	}
	return s.planImport(file, options)
}

// ImportClients adds a file's new clients, all or none, each with a link under origin that hands over its key.
func (s *Service) ImportClients(who Principal, file []byte, options ImportOptions, origin string) (Import, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Import{}, err
	}
	var plan Import
	err := s.apply(who, func(change *setting.Change) (err error) {
		plan, err = s.planImport(file, options)
		if err != nil {
			return err
		}
		if err := s.enrol(change, plan, origin); err != nil || !options.Sync {
			return err
		}
		return s.syncClients(change, plan)
	})
	if err != nil {
		return Import{}, err
	}
	return plan, nil
}

// enrol adds the new rows' clients with their limits, and fills in those rows' links. In a sync it also saves the other rows' settings.
func (s *Service) enrol(change *setting.Change, plan Import, origin string) error {
	rows := plan.Rows
	var added []*ImportRow
	var newClients []access.NewClient
	var edited []access.Client
	for i, row := range rows {
		switch row.Status {
		case RowInvalid:
			return problem.Invalid(roster.Field, "nothing was imported, because of line %d: %s", row.Line, row.Problem)
		case RowNew:
			added = append(added, &rows[i])
			newClients = append(newClients, access.NewClient{Name: row.Name, Settings: row.Settings, Key: row.Key})
		case RowExists:
			if plan.Synced && row.changesSettings {
				edited = append(edited, access.Client{Name: row.Name, ClientSettings: row.Settings})
			}
		}
	}
	tokens, err := s.directory.Enrol(change, newClients, edited...)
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

func (s *Service) planImport(file []byte, options ImportOptions) (Import, error) {
	read, err := roster.Read(file)
	if err != nil {
		return Import{}, err
	}
	history, err := s.readRosterHistory()
	if err != nil {
		return Import{}, err
	}
	rows := s.checkRows(read.Rows, options.Team)
	s.matchRows(rows, history, options.Sync)
	plan := Import{Synced: options.Sync, Ignored: append([]string{}, read.Ignored...)}
	for _, r := range rows {
		row := s.planRow(r, history, read.HasWeights)
		switch row.Status {
		case RowInvalid:
			plan.Invalid++
		case RowExists:
			plan.Existing++
		case RowNew:
			plan.New++
		}
		if len(row.Changes) > 0 {
			plan.Changed++
		}
		plan.Rows = append(plan.Rows, row)
	}
	plan.NewTeams = s.spellRowTeams(plan)
	plan.Leavers = history.leavers(plan.Rows, options.Team)
	return plan, nil
}

func (s *Service) planRow(r roster.Row, history rosterHistory, hasWeights bool) ImportRow {
	row := ImportRow{Line: r.Line, Status: RowExists, Name: r.Name, Settings: r.Settings, Key: r.Key, Limits: []quota.Limit{}}
	client, missing := s.directory.Client(r.Name)
	switch {
	case r.Err != nil:
		row.Status = RowInvalid
		row.Problem = r.Err.Error()
	case client.Offboarded() || missing != nil && history.people[access.Fold(r.Key.User)].HasLeft():
		row.Problem = "was offboarded, and stays so until reinstated"
	case missing == nil:
		_, row.wasImported = history.imported[access.Fold(client.Name)]
		s.compareRow(&row, client, r, hasWeights)
	default:
		policy := s.enforcer.Policy()
		row.Status = RowNew
		row.Limits = putLimits(slices.Clone(policy.Limits), r.Limits...)
		if len(row.Settings.Models) == 0 {
			row.Settings.Models = policy.Models
		}
	}
	return row
}

// spellRowTeams gives each team one spelling in the rows that will be stored, and returns the teams that do not exist yet.
func (s *Service) spellRowTeams(plan Import) (newTeams []string) {
	newTeams = []string{}
	// teams holds the spelling of each team that exists or will, by its folded name.
	teams := map[string]string{"": ""}
	for _, team := range s.directory.Teams() {
		teams[access.Fold(team.Name)] = team.Name
	}
	for i, row := range plan.Rows {
		isStored := row.Status == RowNew || plan.Synced && row.changesSettings
		if !isStored {
			continue
		}
		team := access.Fold(row.Settings.Team)
		if _, known := teams[team]; !known {
			teams[team] = row.Settings.Team
			newTeams = append(newTeams, row.Settings.Team)
		}
		plan.Rows[i].Settings.Team = teams[team]
	}
	return newTeams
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

package access

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// TeamSettings is what an administrator can change about a team.
type TeamSettings struct {
	ShareCache bool   `json:"share_cache" required:"false" doc:"Whether the team's clients share one prefix cache."`
	CostCentre string `json:"cost_centre,omitempty" doc:"What finance books the team's usage to, on the month's statement."`
}

// Team groups clients for limits and reports.
type Team struct {
	Name string `json:"name"`
	TeamSettings
	Created  time.Time `json:"created"`
	Revision int       `json:"revision" doc:"Rises with each change of the settings."`
}

type teamRecord struct {
	Team
	Salt string `json:"salt"`
}

// Teams lists the teams by name.
func (d *Directory) Teams() []Team {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return byName(d.teams, func(r teamRecord) Team { return r.Team })
}

// Team returns the named team.
func (d *Directory) Team(name string) (Team, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.teamLocked(name)
	return record.Team, err
}

func (d *Directory) teamLocked(name string) (teamRecord, error) {
	record, ok := d.teams[Fold(name)]
	if !ok {
		return record, problem.NotFound("there is no team named %q", name)
	}
	return record, nil
}

// CreateTeam adds a team.
func (d *Directory) CreateTeam(change *setting.Change, name string, settings TeamSettings) (Team, error) {
	if err := cleanName(&name); err != nil {
		return Team{}, err
	}
	if err := cleanCostCentre(&settings.CostCentre); err != nil {
		return Team{}, err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	if other, taken := d.teams[Fold(name)]; taken {
		return Team{}, problem.Conflict("name", "a team named %q already exists", other.Name)
	}
	return d.saveTeam(change, "team.create", newTeam(name), settings), nil
}

func newTeam(name string) teamRecord {
	return teamRecord{Team: Team{Name: name, Created: stamp()}, Salt: newSalt()}
}

// UpdateTeam replaces a team's settings.
func (d *Directory) UpdateTeam(change *setting.Change, seen setting.Revision, name string, settings TeamSettings) (Team, error) {
	if err := cleanCostCentre(&settings.CostCentre); err != nil {
		return Team{}, err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.teamLocked(name)
	if err != nil {
		return Team{}, err
	}
	if err := seen.Check(setting.Numbered(record.Revision)); err != nil {
		return Team{}, err
	}
	return d.saveTeam(change, "team.update", record, settings), nil
}

func (d *Directory) saveTeam(change *setting.Change, action string, record teamRecord, settings TeamSettings) Team {
	record.TeamSettings = settings
	record.Revision++
	detail := fmt.Sprintf("shares its prefix cache: %t", record.ShareCache)
	if record.CostCentre != "" {
		detail += "; cost centre: " + record.CostCentre
	}
	change.Log(action, record.Name, detail)
	change.Write(func(tx *store.Tx) error { return noteCostCentre(tx, record.Name, record.CostCentre, stamp()) })
	change.Write(func(tx *store.Tx) error { return teamTable.Put(tx, Fold(record.Name), record) })
	change.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.teams[Fold(record.Name)] = record
		for name, client := range d.clients {
			if client.Team == record.Name {
				d.publishLocked(d.keysOf[name]...)
			}
		}
	})
	return record.Team
}

// DeleteTeam removes a team that has no clients, with its policy. Its usage stays in the ledger.
func (d *Directory) DeleteTeam(change *setting.Change, seen setting.Revision, name string) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.teamLocked(name)
	if err != nil {
		return err
	}
	if err := seen.Check(setting.Numbered(record.Revision)); err != nil {
		return err
	}
	var members []string
	for _, client := range d.clients {
		if client.Team == record.Name {
			members = append(members, strconv.Quote(client.Name))
		}
	}
	if len(members) > 0 {
		slices.Sort(members)
		return problem.Conflict("", "team %q still has clients; move or delete them first: %s", record.Name, words.Some(members))
	}
	return d.deleteTeam(change, record)
}

func (d *Directory) deleteTeam(change *setting.Change, record teamRecord) error {
	name := record.Name
	if err := d.policies.Delete(change, setting.Any, policyKey(name)); err != nil {
		return err
	}
	change.Log("team.delete", record.Name, "")
	change.Write(func(tx *store.Tx) error { return teamTable.Delete(tx, Fold(name)) })
	change.Write(func(tx *store.Tx) error { return dropTeamFromLeads(tx, record.Name) })
	change.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.teams, Fold(name))
	})
	return nil
}

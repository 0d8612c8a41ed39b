package access

import (
	"fmt"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// TeamSettings is what an administrator can change about a team.
type TeamSettings struct {
	ShareCache bool `json:"share_cache" required:"false" doc:"Whether the team's clients share one prefix cache."`
}

// Team groups clients for limits and reports.
type Team struct {
	Name string `json:"name"`
	TeamSettings
	Created time.Time `json:"created"`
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
func (d *Directory) CreateTeam(by, name string, settings TeamSettings) (Team, error) {
	if err := cleanName(&name); err != nil {
		return Team{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if other, taken := d.teams[Fold(name)]; taken {
		return Team{}, problem.Conflict("name", "a team named %q already exists", other.Name)
	}
	return d.saveTeamLocked(by, "team.create", teamRecord{Team{name, settings, stamp()}, newSalt()})
}

// UpdateTeam replaces a team's settings.
func (d *Directory) UpdateTeam(by, name string, settings TeamSettings) (Team, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.teamLocked(name)
	if err != nil {
		return Team{}, err
	}
	record.TeamSettings = settings
	return d.saveTeamLocked(by, "team.update", record)
}

func (d *Directory) saveTeamLocked(by, action string, record teamRecord) (Team, error) {
	event := Event{Actor: by, Action: action, Target: record.Name, Detail: fmt.Sprintf("shares its prefix cache: %t", record.ShareCache)}
	if err := d.commit(event, func(tx *store.Tx) error { return teamTable.Put(tx, Fold(record.Name), record) }); err != nil {
		return Team{}, err
	}
	d.teams[Fold(record.Name)] = record
	for name, client := range d.clients {
		if client.Team == record.Name {
			d.publishLocked(d.keysOf[name]...)
		}
	}
	return record.Team, nil
}

// DeleteTeam removes a team that has no clients. Its usage stays in the ledger.
func (d *Directory) DeleteTeam(by, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.teamLocked(name)
	if err != nil {
		return err
	}
	for _, client := range d.clients {
		if client.Team == record.Name {
			return problem.Conflict("", "team %q still has clients, such as %q; move or delete them first", record.Name, client.Name)
		}
	}
	event := Event{Actor: by, Action: "team.delete", Target: record.Name}
	if err := d.commit(event, func(tx *store.Tx) error { return teamTable.Delete(tx, Fold(name)) }); err != nil {
		return err
	}
	delete(d.teams, Fold(name))
	return nil
}

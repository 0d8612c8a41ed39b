package access

import (
	"reflect"

	"launchpad/internal/store/setting"
)

// The methods here are for a change that makes and removes teams and clients
// together. They trust the caller that each client's team will exist.

// PutTeam adds a team or replaces its settings, unless it has them already. It returns the team's name as it is stored.
func (d *Directory) PutTeam(change *setting.Change, name string, settings TeamSettings) (string, error) {
	if err := cleanCostCentre(&settings.CostCentre); err != nil {
		return "", err
	}
	team, missing := d.Team(name)
	var err error
	switch {
	case missing != nil:
		team, err = d.CreateTeam(change, name, settings)
	case !reflect.DeepEqual(team.TeamSettings, settings):
		team, err = d.UpdateTeam(change, setting.Any, name, settings)
	}
	return team.Name, err
}

// PutClient adds a client or edits its settings, unless that changes nothing. It returns the client's name as it is stored.
func (d *Directory) PutClient(change *setting.Change, name string, edit func(*ClientSettings)) (string, error) {
	if err := cleanName(&name); err != nil {
		return "", err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, exists := d.clients[Fold(name)]
	settings := record.ClientSettings
	edit(&settings)
	if err := settings.clean(); err != nil {
		return "", err
	}
	switch {
	case !exists:
		return d.saveClient(change, "client.create", newClient(name), settings).Name, nil
	case settings.changesFrom(record.ClientSettings) != "":
		d.saveClient(change, "client.update", record, settings)
	}
	return record.Name, nil
}

// DeleteEmptiedTeam is DeleteTeam for a team whose clients the same change moves or deletes.
func (d *Directory) DeleteEmptiedTeam(change *setting.Change, name string) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.teamLocked(name)
	if err != nil {
		return err
	}
	return d.deleteTeam(change, record)
}

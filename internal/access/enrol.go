package access

import (
	"cmp"
	"maps"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// NewClient is a new client with its first key.
type NewClient struct {
	Name     string
	Settings ClientSettings
	Key      KeySettings
}

// Clean tidies the entrant's texts in place, and reports one that cannot be used.
func (e *NewClient) Clean() error {
	var team error
	if e.Settings.Team != "" {
		team = cleanNameAs("team", &e.Settings.Team)
	}
	return cmp.Or(cleanName(&e.Name), team, e.Settings.clean(), e.Key.clean())
}

// Enrol adds clean entrants and any teams that they need, all or none. It
// returns the token of each one's key link.
func (d *Directory) Enrol(by string, entrants []NewClient) (tokens []string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	teams, clients := map[string]teamRecord{}, map[string]clientRecord{}
	var keys []keyRecord
	var events []Event
	for _, e := range entrants {
		name, teamName := Fold(e.Name), Fold(e.Settings.Team)
		if other := cmp.Or(d.clients[name].Name, clients[name].Name); other != "" {
			return nil, problem.Conflict("", "a client named %q already exists", other)
		}
		if known := cmp.Or(d.teams[teamName].Name, teams[teamName].Name); known != "" {
			e.Settings.Team = known
		} else if teamName != "" {
			teams[teamName] = teamRecord{Team{Name: e.Settings.Team, Created: stamp()}, newSalt()}
			events = append(events, Event{Actor: by, Action: "team.create", Target: e.Settings.Team})
		}
		clients[name] = clientRecord{Client{Name: e.Name, ClientSettings: e.Settings, Created: stamp(), Revision: 1}, newSalt()}
		key := newKey(e.Name, e.Key)
		tokens, keys = append(tokens, key.await()), append(keys, key)
		events = append(events, Event{Actor: by, Action: "client.import", Target: e.Name, Detail: e.Settings.changesFrom(ClientSettings{})})
	}
	err = d.db.Update(func(tx *store.Tx) error {
		for _, event := range events {
			if err := logEvent(tx, event); err != nil {
				return err
			}
		}
		return cmp.Or(putAll(tx, teamTable, teams), putAll(tx, clientTable, clients), putKeys(tx, keys...))
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(d.teams, teams)
	maps.Copy(d.clients, clients)
	for _, key := range keys {
		d.adoptLocked(key)
	}
	return tokens, nil
}

func putAll[T any](tx *store.Tx, table store.Table[T], records map[string]T) error {
	for name, record := range records {
		if err := table.Put(tx, name, record); err != nil {
			return err
		}
	}
	return nil
}

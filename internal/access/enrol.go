package access

import (
	"cmp"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// NewClient is a new client with its first key.
type NewClient struct {
	Name     string
	Settings ClientSettings
	Key      KeySettings
}

// Clean tidies the new client's texts in place, and reports one that cannot be used.
func (e *NewClient) Clean() error {
	var team error
	if e.Settings.Team != "" {
		team = cleanNameAs("team", &e.Settings.Team)
	}
	return cmp.Or(cleanName(&e.Name), team, e.Settings.clean(), e.Key.clean())
}

// Enrol adds clean new clients, and any teams that they need. It returns the token of each one's key link.
func (d *Directory) Enrol(change *setting.Change, newClients []NewClient) (tokens []string, err error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	// These hold the spelling of what this change adds, by folded name.
	addedTeams := map[string]string{}
	addedClients := map[string]string{}
	for _, client := range newClients {
		name := Fold(client.Name)
		if other := cmp.Or(d.clients[name].Name, addedClients[name]); other != "" {
			return nil, problem.Conflict("", "a client named %q already exists", other)
		}
		addedClients[name] = client.Name

		team := Fold(client.Settings.Team)
		if known := cmp.Or(d.teams[team].Name, addedTeams[team]); known != "" {
			client.Settings.Team = known
		} else if team != "" {
			addedTeams[team] = client.Settings.Team
			d.saveTeam(change, "team.create", newTeam(client.Settings.Team), TeamSettings{})
		}
		d.saveClient(change, "client.import", newClient(client.Name), client.Settings)

		key := newKey(client.Name, client.Key)
		tokens = append(tokens, key.await())
		d.saveKeys(change, key)
	}
	return tokens, nil
}

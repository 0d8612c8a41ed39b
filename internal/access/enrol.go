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

// Enrol adds clean new clients, gives existing ones the clean settings in edited, and adds
// any teams that either need. It returns the token of each new client's key link.
func (d *Directory) Enrol(change *setting.Change, newClients []NewClient, edited ...Client) (tokens []string, err error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	// These hold the spelling of what this change adds, by folded name.
	addedTeams := map[string]string{}
	addedClients := map[string]string{}
	ensureTeam := func(name string) (spelled string) {
		team := Fold(name)
		if known := cmp.Or(d.teams[team].Name, addedTeams[team]); known != "" || team == "" {
			return known
		}
		addedTeams[team] = name
		d.saveTeam(change, "team.create", newTeam(name), TeamSettings{})
		return name
	}
	for _, client := range newClients {
		name := Fold(client.Name)
		if other := cmp.Or(d.clients[name].Name, addedClients[name]); other != "" {
			return nil, problem.Conflict("", "a client named %q already exists", other)
		}
		addedClients[name] = client.Name
		client.Settings.Team = ensureTeam(client.Settings.Team)
		d.saveClient(change, "client.import", newClient(client.Name), client.Settings)

		key := newKey(client.Name, client.Key)
		tokens = append(tokens, key.await())
		d.saveKeys(change, key)
	}
	for _, client := range edited {
		record, err := d.clientLocked(client.Name)
		if err != nil {
			return nil, err
		}
		client.Team = ensureTeam(client.Team)
		d.saveClient(change, "client.update", record, client.ClientSettings)
	}
	return tokens, nil
}

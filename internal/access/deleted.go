package access

import "launchpad/internal/store"

// deletedClientTable has the team that each deleted client was last in, by the client's folded name.
const deletedClientTable store.Table[string] = "deleted_clients"

// LastTeamOf returns a client's team, or the one that it was in when it was
// deleted. That is "" if it had none, or if it was deleted before this was kept.
func (d *Directory) LastTeamOf(name string) (team string, found bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if client, exists := d.clients[Fold(name)]; exists {
		return client.Team, true
	}
	return d.lastTeams[Fold(name)], len(d.keysOf[Fold(name)]) > 0
}

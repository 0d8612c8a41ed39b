package access

// StandIn is a caller with a client's rights and no key, for asking what would become of its requests.
func (d *Directory) StandIn(name string) (*Caller, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	client, err := d.clientLocked(name)
	return &Caller{Team: client.Team, Client: client.Name, Salt: client.Salt, Weight: client.Weight, allowed: d.Allowed(client.ClientSettings)}, err
}

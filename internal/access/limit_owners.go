package access

import (
	"time"

	"launchpad/quota"
)

// LimitOwners lists the client, and then all else that requests with its keys count against. The appliance comes last.
func (c Client) LimitOwners(keys []Key, now time.Time) []quota.Owner {
	var owners []quota.Owner
	listed := map[string]bool{}
	add := func(scope quota.Scope, name string) {
		owner := quota.Owner{Scope: scope, Name: name}
		if name != "" && !listed[owner.ID()] {
			owners = append(owners, owner)
			listed[owner.ID()] = true
		}
	}
	add(quota.Client, c.Name)
	for _, key := range keys {
		if !key.Works(now) {
			continue
		}
		add(quota.Key, key.ID)
		add(quota.User, key.User)
		add(quota.Agent, key.Agent)
		add(quota.Application, key.Application)
		add(quota.Environment, key.Environment)
	}
	add(quota.Team, c.Team)
	return append(owners, quota.Owner{Scope: quota.Appliance})
}

// UsersAndAgents returns the IDs, as limits' owners, of the users and agents that some key names. Only a key can name one.
func (d *Directory) UsersAndAgents(now time.Time) map[string]bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	named := map[string]bool{}
	for _, key := range d.keys {
		if !key.record.Ended(now) {
			named[quota.Owner{Scope: quota.User, Name: key.record.User}.ID()] = true
			named[quota.Owner{Scope: quota.Agent, Name: key.record.Agent}.ID()] = true
		}
	}
	return named
}

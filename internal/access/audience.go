package access

import (
	"net/mail"
	"slices"
	"strings"
	"time"

	"launchpad/quota"
)

// Audience says who should hear about an owner's limits: its team, if it has one, and the
// e-mail addresses of the developers whose own budget it is. Nobody owns a shared limit.
func (d *Directory) Audience(owner quota.Owner, now time.Time) (team string, addresses []string) {
	var clientName string
	var people []string
	switch owner.Scope {
	case quota.Team:
		return owner.Name, nil
	case quota.User:
		return "", mailAddresses([]string{owner.Name})
	case quota.Client:
		clientName = owner.Name
		for _, key := range d.Keys(clientName) {
			if key.Works(now) {
				people = append(people, key.User)
			}
		}
	case quota.Key:
		key, _ := d.Key(owner.Name) // An unknown key has no client.
		clientName = key.Client
		people = []string{key.User}
	}
	client, err := d.Client(clientName)
	if err != nil {
		return "", nil
	}
	return client.Team, mailAddresses(append(people, client.Name))
}

// mailAddresses keeps those of some names that are e-mail addresses, each once.
func mailAddresses(names []string) (addresses []string) {
	for _, name := range names {
		if parsed, err := mail.ParseAddress(name); err == nil {
			addresses = append(addresses, strings.ToLower(parsed.Address))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

package access

import (
	"cmp"
	"maps"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/quota"
)

// NewClient is a new client with its first key and its limits.
type NewClient struct {
	Name     string
	Settings ClientSettings
	Key      KeySettings
	Limits   []quota.Limit
}

// Clean tidies the new client's texts in place, and reports one that cannot be used.
func (c *NewClient) Clean() error {
	var team error
	if c.Settings.Team != "" {
		team = cleanNameAs("team", &c.Settings.Team)
	}
	return cmp.Or(cleanName(&c.Name), team, c.Settings.clean(), c.Key.clean())
}

// Enrol adds new clients that are clean, with their limits and any teams that
// they need, in one transaction. It returns the token of each one's key link.
func (d *Directory) Enrol(by string, newClients []NewClient, enforcer *quota.Enforcer, now time.Time) (tokens []string, err error) {
	err = enforcer.SetWithin(now, func(write quota.LimitWriter) (err error) {
		tokens, err = d.enrol(by, newClients, write)
		return err
	})
	if err != nil {
		return nil, err
	}
	return tokens, nil
}

// An enrolment is all the records that some new clients need.
type enrolment struct {
	teams   map[string]teamRecord   // by folded name
	clients map[string]clientRecord // by folded name
	keys    []keyRecord
	limits  []quota.Owned
	events  []Event
	tokens  []string // of the keys' links
}

func (d *Directory) enrol(by string, newClients []NewClient, writeLimits quota.LimitWriter) (tokens []string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := &enrolment{teams: map[string]teamRecord{}, clients: map[string]clientRecord{}}
	for _, c := range newClients {
		if err := d.planLocked(e, by, c); err != nil {
			return nil, err
		}
	}
	if err := d.db.Update(func(tx *store.Tx) error { return e.write(tx, writeLimits) }); err != nil {
		return nil, err
	}
	maps.Copy(d.teams, e.teams)
	maps.Copy(d.clients, e.clients)
	for _, key := range e.keys {
		d.adoptLocked(key)
	}
	return e.tokens, nil
}

// planLocked adds one client's records to an enrolment.
func (d *Directory) planLocked(e *enrolment, by string, c NewClient) error {
	name := Fold(c.Name)
	if other := cmp.Or(d.clients[name].Name, e.clients[name].Name); other != "" {
		return problem.Conflict("", "a client named %q already exists", other)
	}
	team := Fold(c.Settings.Team)
	if known := cmp.Or(d.teams[team].Name, e.teams[team].Name); known != "" {
		c.Settings.Team = known
	} else if team != "" {
		e.teams[team] = teamRecord{Team{Name: c.Settings.Team, Created: stamp()}, newSalt()}
		e.events = append(e.events, Event{Actor: by, Action: "team.create", Target: c.Settings.Team})
	}
	e.clients[name] = clientRecord{Client{Name: c.Name, ClientSettings: c.Settings, Created: stamp(), Revision: 1}, newSalt()}
	key := newKey(c.Name, c.Key)
	e.tokens = append(e.tokens, key.await())
	e.keys = append(e.keys, key)
	e.limits = append(e.limits, limitsOf(c.Name, c.Limits))
	e.events = append(e.events, Event{Actor: by, Action: "client.import", Target: c.Name, Detail: c.Settings.changesFrom(ClientSettings{})})
	return nil
}

func (e *enrolment) write(tx *store.Tx, writeLimits quota.LimitWriter) error {
	for _, event := range e.events {
		if err := logEvent(tx, event); err != nil {
			return err
		}
	}
	for _, limits := range e.limits {
		if err := writeLimits(tx, limits); err != nil {
			return err
		}
	}
	return cmp.Or(putAll(tx, teamTable, e.teams), putAll(tx, clientTable, e.clients), putKeys(tx, e.keys...))
}

func putAll[T any](tx *store.Tx, table store.Table[T], records map[string]T) error {
	for name, record := range records {
		if err := table.Put(tx, name, record); err != nil {
			return err
		}
	}
	return nil
}

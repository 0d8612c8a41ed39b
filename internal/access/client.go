package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/quota"
)

// MaxWeight is the largest fair-queue weight.
const MaxWeight = 1000

// ClientSettings is what an administrator can change about a client. The zero
// value is a client with no team that may use every hosted model, and no provider.
type ClientSettings struct {
	Team      string   `json:"team" required:"false" doc:"The client's team, or empty for none."`
	Models    []string `json:"models" required:"false" doc:"The only models the client may use. Empty allows all."`
	Providers []string `json:"providers" required:"false" doc:"The providers that the client's requests may be sent to. Empty denies all."`
	Weight    int      `json:"weight" required:"false" doc:"The client's share of a busy model, from 1 (the default) to 1000."`
	Optimize  bool     `json:"optimize_prompts" required:"false" doc:"Whether the structural rules shorten the client's prompts, unless a request declines."`
	Suspended bool     `json:"suspended" required:"false" doc:"Whether the client's requests are refused."`
}

// Client is a person or system that holds keys, and the unit of fair queueing.
type Client struct {
	Name string `json:"name"`
	ClientSettings
	Created  time.Time `json:"created"`
	Revision int       `json:"revision" doc:"Rises with each change of the settings."`
}

type clientRecord struct {
	Client
	Salt string `json:"salt"`
}

// HasHadClients reports whether a client was ever made, even if since deleted.
func (d *Directory) HasHadClients() (had bool, err error) {
	err = d.db.View(func(tx *store.Tx) error {
		had = tx.Bucket([]byte(clientTable)) != nil // the first Put makes it, and nothing removes it
		return nil
	})
	return had, err
}

// Clients lists the clients by name.
func (d *Directory) Clients() []Client {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return byName(d.clients, func(r clientRecord) Client { return r.Client })
}

// Client returns the named client.
func (d *Directory) Client(name string) (Client, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.clientLocked(name)
	return record.Client, err
}

func (d *Directory) clientLocked(name string) (clientRecord, error) {
	record, ok := d.clients[Fold(name)]
	if !ok {
		return record, problem.NotFound("there is no client named %q", name)
	}
	return record, nil
}

// A companion writes what a client must never be without, such as its limits,
// in the transaction that stores the client. It must not call the directory.
type companion func(tx *store.Tx, client Client) error

func noCompanion(*store.Tx, Client) error { return nil }

// CreateClient adds a client, which has no key yet.
func (d *Directory) CreateClient(by, name string, settings ClientSettings) (Client, error) {
	return d.createClient(by, name, settings, noCompanion)
}

// CreateLimitedClient adds a client and its limits in one transaction.
func (d *Directory) CreateLimitedClient(by, name string, settings ClientSettings, enforcer *quota.Enforcer, limits []quota.Limit, now time.Time) (client Client, err error) {
	err = enforcer.SetWithin(now, func(write quota.LimitWriter) (err error) {
		client, err = d.createClient(by, name, settings, func(tx *store.Tx, client Client) error {
			if len(limits) == 0 {
				return nil // any that were set for this name in advance stay
			}
			return write(tx, limitsOf(client.Name, limits))
		})
		return err
	})
	return client, err
}

func limitsOf(client string, limits []quota.Limit) quota.Owned {
	return quota.Owned{Owner: quota.Owner{Scope: quota.Client, Name: client}, Limits: limits}
}

func (d *Directory) createClient(by, name string, settings ClientSettings, also companion) (Client, error) {
	if err := cleanName(&name); err != nil {
		return Client{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if other, taken := d.clients[Fold(name)]; taken {
		return Client{}, problem.Conflict("name", "a client named %q already exists", other.Name)
	}
	return d.saveClientLocked(by, "client.create", clientRecord{Client{Name: name, Created: stamp()}, newSalt()}, settings, also)
}

// UpdateClient changes a client's settings with edit, which must not call the
// directory. Unless revision is 0, it must be the client's current one.
func (d *Directory) UpdateClient(by, name string, revision int, edit func(*ClientSettings)) (Client, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.clientLocked(name)
	if err == nil {
		err = checkRevision(revision, record.Revision)
	}
	if err != nil {
		return Client{}, err
	}
	settings := record.ClientSettings
	settings.Models = slices.Clone(settings.Models)
	settings.Providers = slices.Clone(settings.Providers)
	edit(&settings)
	return d.saveClientLocked(by, "client.update", record, settings, noCompanion)
}

func (d *Directory) saveClientLocked(by, action string, record clientRecord, s ClientSettings, also companion) (Client, error) {
	team, ok := d.teams[Fold(s.Team)]
	if !ok && Fold(s.Team) != "" {
		return Client{}, problem.Invalid("team", "there is no team named %q", s.Team)
	}
	s.Team = team.Name
	if err := s.clean(); err != nil {
		return Client{}, err
	}

	event := Event{Actor: by, Action: action, Target: record.Name, Detail: s.changesFrom(record.ClientSettings)}
	record.ClientSettings = s
	record.Revision++
	name := Fold(record.Name)
	err := d.commit(event, func(tx *store.Tx) error {
		if err := clientTable.Put(tx, name, record); err != nil {
			return err
		}
		return also(tx, record.Client)
	})
	if err != nil {
		return Client{}, err
	}
	d.clients[name] = record
	d.publishLocked(d.keysOf[name]...)
	return record.Client, nil
}

func sortedSet(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func (s *ClientSettings) clean() error {
	if s.Weight = cmp.Or(s.Weight, 1); s.Weight < 1 || s.Weight > MaxWeight {
		return problem.Invalid("weight", "must be from 1 to %d", MaxWeight)
	}
	s.Models, s.Providers = sortedSet(s.Models), sortedSet(s.Providers)
	return nil
}

func (s ClientSettings) changesFrom(old ClientSettings) string {
	var changes []string
	note := func(what string, from, to any) {
		if from != to {
			changes = append(changes, fmt.Sprintf("%s: %v → %v", what, from, to))
		}
	}
	note("team", cmp.Or(old.Team, "none"), cmp.Or(s.Team, "none"))
	note("models", cmp.Or(strings.Join(old.Models, ", "), "all"), cmp.Or(strings.Join(s.Models, ", "), "all"))
	note("providers", cmp.Or(strings.Join(old.Providers, ", "), "none"), cmp.Or(strings.Join(s.Providers, ", "), "none"))
	note("weight", cmp.Or(old.Weight, 1), s.Weight)
	note("optimize prompts", old.Optimize, s.Optimize)
	note("suspended", old.Suspended, s.Suspended)
	return strings.Join(changes, "; ")
}

// DeleteClient removes a client and revokes its keys. Its usage stays in the
// ledger, and its keys stay on record so that reports can name them.
func (d *Directory) DeleteClient(by, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	record, err := d.clientLocked(name)
	if err != nil {
		return err
	}
	var revoked []keyRecord
	for _, key := range d.keysOf[Fold(name)] {
		if k := key.current(); k.Revoked.IsZero() {
			k.Revoked = stamp()
			revoked = append(revoked, k)
		}
	}
	err = d.commit(Event{Actor: by, Action: "client.delete", Target: record.Name}, func(tx *store.Tx) error {
		if err := putKeys(tx, revoked...); err != nil {
			return err
		}
		return clientTable.Delete(tx, Fold(name))
	})
	if err != nil {
		return err
	}
	for _, k := range revoked {
		d.adoptLocked(k)
	}
	delete(d.clients, Fold(name))
	return nil
}

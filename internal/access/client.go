package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// MaxWeight is the largest fair-queue weight.
const MaxWeight = 1000

// ClientSettings is what an administrator can change about a client. The zero value is
// a client with no team. What it may use also depends on its policies: see Directory.Allowed.
type ClientSettings struct {
	Team      string   `json:"team" required:"false" doc:"The client's team, or empty for none."`
	Models    []string `json:"models" required:"false" doc:"The only models the client may use, of those that its policy allows. Empty allows them all."`
	Providers []string `json:"providers" required:"false" doc:"The providers that the client's requests may be sent to, besides those of its policies."`
	Weight    int      `json:"weight" required:"false" doc:"The client's share of a busy model, from 1 (the default) to 1000."`
	Optimize  bool     `json:"optimize_prompts" required:"false" doc:"Whether the structural rules shorten the client's prompts, unless a request declines."`
	Suspended bool     `json:"suspended" required:"false" doc:"Whether the client's requests are refused."`
	// SuspendedReason is blank unless the client is suspended.
	SuspendedReason string `json:"suspended_reason,omitempty" doc:"Why it is suspended, which the holders of its keys can read."`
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
	err = store.View(d.db, func(tx *store.Tx) error {
		had = tx.Bucket([]byte(clientTable)) != nil // The first Put makes the bucket, and nothing removes it.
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

// DeletedClients names, in order, the clients that are known only from their keys.
func (d *Directory) DeletedClients() (names []string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for name, keys := range d.keysOf {
		if _, exists := d.clients[name]; !exists {
			names = append(names, keys[len(keys)-1].record.Client)
		}
	}
	slices.Sort(names)
	return names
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

// CreateClient adds a client, which has no key yet.
func (d *Directory) CreateClient(change *setting.Change, name string, settings ClientSettings) (Client, error) {
	if err := cleanName(&name); err != nil {
		return Client{}, err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	if other, taken := d.clients[Fold(name)]; taken {
		return Client{}, problem.Conflict("name", "a client named %q already exists", other.Name)
	}
	return d.editClientLocked(change, "client.create", newClient(name), settings)
}

func newClient(name string) clientRecord {
	return clientRecord{Client: Client{Name: name, Created: stamp()}, Salt: newSalt()}
}

// UpdateClient changes a client's settings with edit, which must not call the directory.
func (d *Directory) UpdateClient(change *setting.Change, seen setting.Revision, name string, edit func(*ClientSettings)) (Client, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.clientLocked(name)
	if err != nil {
		return Client{}, err
	}
	if err := seen.Check(setting.Numbered(record.Revision)); err != nil {
		return Client{}, err
	}
	settings := record.ClientSettings
	settings.Models = slices.Clone(settings.Models)
	settings.Providers = slices.Clone(settings.Providers)
	edit(&settings)
	return d.editClientLocked(change, "client.update", record, settings)
}

func (d *Directory) editClientLocked(change *setting.Change, action string, record clientRecord, settings ClientSettings) (Client, error) {
	team, found := d.teams[Fold(settings.Team)]
	if !found && Fold(settings.Team) != "" {
		return Client{}, problem.Invalid("team", "there is no team named %q", settings.Team)
	}
	settings.Team = team.Name
	if err := settings.clean(); err != nil {
		return Client{}, err
	}
	return d.saveClient(change, action, record, settings), nil
}

// saveClient has change store a client with new settings, which must be clean.
func (d *Directory) saveClient(change *setting.Change, action string, record clientRecord, settings ClientSettings) Client {
	change.Log(action, record.Name, settings.changesFrom(record.ClientSettings))
	record.ClientSettings = settings
	record.Revision++
	name := Fold(record.Name)
	change.Write(func(tx *store.Tx) error { return clientTable.Put(tx, name, record) })
	change.TryAfterCommit(func() error { return d.passOnLimits(record.Client) })
	change.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.clients[name] = record
		d.publishLocked(d.keysOf[name]...)
	})
	return record.Client
}

func sortedSet(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func (s *ClientSettings) clean() error {
	s.Weight = cmp.Or(s.Weight, 1)
	if s.Weight < 1 || s.Weight > MaxWeight {
		return problem.Invalid("weight", "must be from 1 to %d", MaxWeight)
	}
	s.Models = sortedSet(s.Models)
	s.Providers = sortedSet(s.Providers)
	if !s.Suspended {
		s.SuspendedReason = ""
	}
	return cleanText("suspended_reason", &s.SuspendedReason)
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
	note("reason", cmp.Or(old.SuspendedReason, "none"), cmp.Or(s.SuspendedReason, "none"))
	return strings.Join(changes, "; ")
}

// DeleteClient removes a client and revokes its keys. Its usage stays in the
// ledger, and its keys stay on record so that reports can name them.
func (d *Directory) DeleteClient(change *setting.Change, seen setting.Revision, name string) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	record, err := d.clientLocked(name)
	if err != nil {
		return err
	}
	if err := seen.Check(setting.Numbered(record.Revision)); err != nil {
		return err
	}
	for _, live := range d.keysOf[Fold(name)] {
		key := live.current()
		if key.Revoked.IsZero() {
			key.Revoked = stamp()
			d.saveKeys(change, key)
		}
	}
	change.Log("client.delete", record.Name, "")
	change.Write(func(tx *store.Tx) error { return clientTable.Delete(tx, Fold(name)) })
	change.Write(func(tx *store.Tx) error { return deletedClientTable.Put(tx, Fold(name), record.Team) })
	change.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.clients, Fold(name))
		d.lastTeams[Fold(name)] = record.Team
	})
	change.TryAfterCommit(func() error { return d.dropInheritedLimits(record.Name) })
	return nil
}

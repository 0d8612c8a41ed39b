// Package provider holds the model APIs outside this machine that requests may
// be sent to: their settings, their keys, and the way to each of them.
package provider

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

var (
	providerSettings = setting.Definition[record]{
		Table:         "providers",
		FirstRevision: func(r record) setting.Revision { return setting.Numbered(r.Revision) },
	}
	egressSwitch = setting.Definition[bool]{Table: "egress"}
)

const stoppedKey = "stopped"

type record struct {
	Provider
	Sealed []byte `json:"sealed_key,omitempty"`
}

// Registry holds the providers. It is safe for concurrent use, and reading it takes no lock.
type Registry struct {
	vault      vault
	signatures signatures

	records *setting.Group[record]
	// endpoints holds the records with their keys in the clear, by name. The map is replaced, never changed.
	endpoints atomic.Pointer[map[string]*endpoint]

	stoppedSetting *setting.Setting[bool]
	// stopped follows stoppedSetting, but is also true after a stop that could not be stored.
	stopped atomic.Bool
}

// Open loads the providers. One whose key cannot be read is listed with its
// Problem, and refuses requests until its key is given again.
func Open(db *store.DB, stateDir string) (*Registry, error) {
	records, recordsErr := setting.OpenGroup(db, providerSettings)
	stopped, stoppedErr := setting.Open(db, egressSwitch, stoppedKey)
	if err := errors.Join(recordsErr, stoppedErr); err != nil {
		return nil, err
	}
	r := &Registry{vault: vault(filepath.Join(stateDir, KeyFile)), signatures: newSignatures(), records: records, stoppedSetting: stopped}
	r.stopped.Store(stopped.Get().Value)

	endpoints := map[string]*endpoint{}
	for name, stored := range records.All() {
		e := &endpoint{record: stored.Value, registry: r}
		e.Revision = stored.Revision.Number()
		key, err := r.vault.open(e.Sealed, e.keyScope())
		if err != nil {
			e.Problem = err.Error()
		}
		e.key = key
		endpoints[name] = e
	}
	r.endpoints.Store(&endpoints)
	return r, nil
}

// Providers lists the providers by name.
func (r *Registry) Providers() []Provider {
	providers := []Provider{}
	for _, e := range *r.endpoints.Load() {
		providers = append(providers, e.Provider)
	}
	slices.SortFunc(providers, func(a, b Provider) int { return strings.Compare(a.Name, b.Name) })
	return providers
}

// Provider returns the named provider, whatever the name's case.
func (r *Registry) Provider(name string) (Provider, error) {
	e, err := r.endpoint(name)
	if err != nil {
		return Provider{}, err
	}
	return e.Provider, nil
}

func (r *Registry) endpoint(name string) (*endpoint, error) {
	e, ok := (*r.endpoints.Load())[Fold(name)]
	if !ok {
		return nil, problem.NotFound("there is no provider named %q", name)
	}
	return e, nil
}

// Model resolves a name of the form PROVIDER/ID.
func (r *Registry) Model(name string) (*Model, bool) {
	provider, id, _ := strings.Cut(name, "/")
	e, ok := (*r.endpoints.Load())[provider]
	if !ok || !e.Offers(id) {
		return nil, false
	}
	return &Model{e, name, id}, true
}

// Offers reports whether a model's id may be asked of the provider.
func (p Provider) Offers(id string) bool {
	return p.Kind != SearXNG && plausibleID(id) && (len(p.Models) == 0 || slices.Contains(p.Models, id))
}

// Stopped reports whether nothing may be sent to any provider.
func (r *Registry) Stopped() bool { return r.stopped.Load() }

// StoppedRevision is the revision of the switch that Stopped reads.
func (r *Registry) StoppedRevision() setting.Revision { return r.stoppedSetting.Get().Revision }

// SetStopped sets the switch that Stopped reads. A stop takes effect at once, even if it cannot be stored.
func (r *Registry) SetStopped(change *setting.Change, seen setting.Revision, stopped bool) error {
	if err := r.stoppedSetting.Set(change, seen, stopped); err != nil {
		return err
	}
	if stopped {
		r.stopped.Store(true)
	}
	change.AfterCommit(func() { r.stopped.Store(stopped) })
	return nil
}

// Add registers a provider. It returns the provider as it will be stored, but for its Revision.
func (r *Registry) Add(change *setting.Change, typed New) (Provider, error) {
	p, err := typed.provider()
	if err != nil {
		return Provider{}, err
	}
	if r.records.Get(p.Name).Stored() {
		return Provider{}, problem.Conflict("name", "a provider named %q already exists", p.Name)
	}
	e := &endpoint{record: record{Provider: p}, registry: r}
	if err := e.setKey(typed.Key); err != nil {
		return Provider{}, err
	}
	return e.Provider, r.save(change, setting.Any, e)
}

// Update edits a provider, and returns it as Add does.
func (r *Registry) Update(change *setting.Change, seen setting.Revision, name string, edit Change) (Provider, error) {
	old, err := r.endpoint(name)
	if err != nil {
		return Provider{}, err
	}
	e := new(*old)
	if err := edit.apply(&e.Provider); err != nil {
		return Provider{}, err
	}
	if edit.Key != nil {
		if err := e.setKey(*edit.Key); err != nil {
			return Provider{}, err
		}
	}
	return e.Provider, r.save(change, seen, e)
}

// Remove forgets a provider and its key.
func (r *Registry) Remove(change *setting.Change, seen setting.Revision, name string) error {
	e, err := r.endpoint(name)
	if err != nil {
		return err
	}
	if err := r.records.Delete(change, seen, e.Name); err != nil {
		return err
	}
	change.AfterCommit(func() {
		endpoints := maps.Clone(*r.endpoints.Load())
		delete(endpoints, e.Name)
		r.endpoints.Store(&endpoints)
	})
	return nil
}

// setKey gives a key to an endpoint that is not yet published.
func (e *endpoint) setKey(typed string) error {
	key, err := cleanKey(typed, e.Kind)
	if err != nil {
		return err
	}
	sealed, err := e.registry.vault.seal(key, e.keyScope())
	if err != nil {
		return err
	}
	e.key = key
	e.Sealed = sealed
	e.HasKey = key != ""
	e.Problem = ""
	return nil
}

func (r *Registry) save(change *setting.Change, seen setting.Revision, e *endpoint) error {
	// The problem is found anew at each start, and the group keeps the revision.
	stored := e.record
	stored.Problem = ""
	stored.Revision = 0
	if err := r.records.Set(change, seen, e.Name, stored); err != nil {
		return err
	}
	change.AfterCommit(func() {
		e.Revision = r.records.Get(e.Name).Revision.Number()
		endpoints := maps.Clone(*r.endpoints.Load())
		endpoints[e.Name] = e
		r.endpoints.Store(&endpoints)
	})
	return nil
}

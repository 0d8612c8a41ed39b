// Package provider holds the model APIs outside this machine that requests may
// be sent to: their settings, their keys, and the way to each of them.
package provider

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

const (
	providerTable store.Table[record] = "providers"
	egressTable   store.Table[bool]   = "egress"
	stoppedKey                        = "stopped"
)

type record struct {
	Provider
	Sealed []byte `json:"sealed_key,omitempty"`
}

// Registry holds the providers in memory and writes them through to the store.
// It is safe for concurrent use, and reading it takes no lock.
type Registry struct {
	db         *store.DB
	vault      vault
	signatures signatures

	mu        sync.Mutex                           // held to change anything
	endpoints atomic.Pointer[map[string]*endpoint] // by name; replaced, never changed
	stopped   atomic.Bool
}

// Open loads the providers. One whose key cannot be read is listed with its
// Problem, and refuses requests until its key is given again.
func Open(db *store.DB, stateDir string) (*Registry, error) {
	r := &Registry{db: db, vault: vault(filepath.Join(stateDir, KeyFile)), signatures: newSignatures()}
	records, err := providerTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load providers: %w", err)
	}
	switches, err := egressTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load providers: %w", err)
	}
	r.stopped.Store(switches[stoppedKey])
	endpoints := map[string]*endpoint{}
	for name, record := range records {
		e := &endpoint{record: record, registry: r}
		if e.key, err = r.vault.open(record.Sealed, record.keyScope()); err != nil {
			e.Problem = err.Error()
		}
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
	if !ok || !plausibleID(id) || len(e.Models) > 0 && !slices.Contains(e.Models, id) {
		return nil, false
	}
	return &Model{e, name, id}, true
}

// Stopped reports whether nothing may be sent to any provider.
func (r *Registry) Stopped() bool { return r.stopped.Load() }

// SetStopped sets the switch that Stopped reads. A stop takes effect even if it cannot be stored.
func (r *Registry) SetStopped(stopped bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.db.Update(func(tx *store.Tx) error { return egressTable.Put(tx, stoppedKey, stopped) })
	if err == nil || stopped {
		r.stopped.Store(stopped)
	}
	return err
}

// Add registers a provider.
func (r *Registry) Add(n New) (Provider, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := &endpoint{registry: r}
	var err error
	if e.Provider, err = n.provider(); err != nil {
		return Provider{}, err
	}
	if _, err := r.endpoint(e.Name); err == nil {
		return Provider{}, problem.Conflict("name", "a provider named %q already exists", e.Name)
	}
	return r.saveLocked(e, &n.Key)
}

// Update applies a change, which the next request sees.
func (r *Registry) Update(name string, change Change) (Provider, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, err := r.endpoint(name)
	if err != nil {
		return Provider{}, err
	}
	e := *old
	if err := change.apply(&e.Provider); err != nil {
		return Provider{}, err
	}
	return r.saveLocked(&e, change.Key)
}

// saveLocked keeps e's key if key is nil.
func (r *Registry) saveLocked(e *endpoint, key *string) (_ Provider, err error) {
	if key != nil {
		if e.key, err = cleanKey(*key, e.Kind); err != nil {
			return Provider{}, err
		}
		if e.Sealed, err = r.vault.seal(e.key, e.keyScope()); err != nil {
			return Provider{}, err
		}
		e.HasKey, e.Problem = e.key != "", ""
	}
	e.Revision++
	stored := e.record
	stored.Problem = ""
	if err := r.db.Update(func(tx *store.Tx) error { return providerTable.Put(tx, e.Name, stored) }); err != nil {
		return Provider{}, err
	}
	endpoints := maps.Clone(*r.endpoints.Load())
	endpoints[e.Name] = e
	r.endpoints.Store(&endpoints)
	return e.Provider, nil
}

// Remove forgets a provider and its key.
func (r *Registry) Remove(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, err := r.endpoint(name)
	if err != nil {
		return err
	}
	if err := r.db.Update(func(tx *store.Tx) error { return providerTable.Delete(tx, e.Name) }); err != nil {
		return err
	}
	endpoints := maps.Clone(*r.endpoints.Load())
	delete(endpoints, e.Name)
	r.endpoints.Store(&endpoints)
	return nil
}

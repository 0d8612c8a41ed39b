// Package deploy knows which models there are. Those of the config file belong
// to the file; those that an administrator deploys are stored. It gives both to
// the fleet, and says which is the default.
package deploy

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// Deps is what a Registry works with.
type Deps struct {
	Log      *slog.Logger
	DB       *store.DB
	Vault    Vault
	Fleet    *engine.Fleet
	StateDir string
	// HasGPU guides the choice of an engine for a Spec that names none.
	HasGPU func() bool
	// SetDefault hears which model is the default, or "".
	SetDefault func(model string)
}

// Registry is the list of models, from the file and from the store. It is safe for concurrent use.
type Registry struct {
	deps   Deps
	stored *store.Mirror[record]
	chosen *store.Mirror[string]
	pulls  pulls

	// mu makes a change to the store and to the fleet one step. It is taken before any lock of the fleet's.
	mu sync.Mutex
	// declared and fileDefault are what the config file says.
	declared    []engine.Spec
	fileDefault string
	// starter is the starter model, which is stored only once another model is.
	starter *engine.Spec
}

const (
	modelTable  store.Table[record] = "models"
	choiceTable store.Table[string] = "model_choices"
	defaultKey                      = "default"
)

// Open reads the stored models. Declare starts them.
func Open(deps Deps) (*Registry, error) {
	stored, err := modelTable.Mirror(deps.DB)
	if err != nil {
		return nil, err
	}
	chosen, err := choiceTable.Mirror(deps.DB)
	if err != nil {
		return nil, err
	}
	r := &Registry{deps: deps, stored: stored, chosen: chosen}
	r.pulls.ctx, r.pulls.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Declare puts the config file's models and default into force, beside the
// stored ones. A stored model is set aside while the file has one of its name.
func (r *Registry) Declare(specs []engine.Spec, defaultModel string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	starter := r.starter
	if len(specs) > 0 {
		starter = nil
	}
	if err := r.applyLocked(specs, starter); err != nil {
		return err
	}
	r.declared = specs
	r.fileDefault = defaultModel
	r.starter = starter
	r.updateDefaultLocked()
	if defaultModel != "" && !slices.Contains(r.namesLocked(), defaultModel) {
		r.deps.Log.Warn("default_model is not the name of a model yet", "default_model", defaultModel)
	}
	return nil
}

// OfferStarter serves spec if there is no other model.
func (r *Registry) OfferStarter(spec engine.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.deps.Fleet.Models()) > 0 {
		return nil
	}
	r.starter = &spec
	defer r.updateDefaultLocked()
	return r.applyLocked(nil, r.starter)
}

func (r *Registry) applyLocked(declared []engine.Spec, starter *engine.Spec) error {
	specs := slices.Clone(declared)
	for _, rec := range r.records() {
		if !hasName(declared, rec.Spec.Name) {
			specs = append(specs, r.unseal(rec))
		}
	}
	if starter != nil {
		specs = append(specs, *starter)
	}
	return r.deps.Fleet.Apply(specs)
}

func hasName(specs []engine.Spec, name string) bool {
	return slices.ContainsFunc(specs, func(s engine.Spec) bool { return s.Name == name })
}

// FileOwns reports whether the config file declares a model, which can then not be changed here.
func (r *Registry) FileOwns(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return hasName(r.declared, name)
}

func (r *Registry) checkOwnerLocked(name string) error {
	if hasName(r.declared, name) {
		return problem.Conflict("name", "the config file declares %q; change it there and reload", name)
	}
	return nil
}

// Model finds a model, which may still be on its way.
func (r *Registry) Model(name string) (*engine.Model, error) {
	if m, ok := r.deps.Fleet.Model(name); ok {
		return m, nil
	}
	return nil, problem.NotFound("there is no model named %q", name)
}

// Preview completes and checks a Spec as an administrator typed it, and says what Deploy would do with it.
func (r *Registry) Preview(ctx context.Context, typed engine.Spec) (engine.Spec, engine.FitPreview, error) {
	spec, err := r.complete(ctx, typed)
	if err != nil {
		return spec, engine.FitPreview{}, err
	}
	r.mu.Lock()
	err = r.checkOwnerLocked(spec.Name)
	r.mu.Unlock()
	if err != nil {
		return spec, engine.FitPreview{}, err
	}
	return spec, r.deps.Fleet.Preview(ctx, spec), nil
}

// Deploy refuses what does not fit, and otherwise begins to add or replace a
// model. It is stored once it has passed its smoke test.
func (r *Registry) Deploy(ctx context.Context, typed engine.Spec) (engine.Spec, error) {
	spec, preview, err := r.Preview(ctx, typed)
	if err != nil {
		return spec, err
	}
	if !preview.Fits {
		return spec, problem.Conflict("", "%s: %s", spec.Name, preview.Cause)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.checkOwnerLocked(spec.Name); err != nil {
		return spec, err
	}
	return spec, r.deps.Fleet.Deploy(spec, func(ctx context.Context) error { return r.commit(ctx, spec) })
}

func (r *Registry) commit(ctx context.Context, spec engine.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := cmp.Or(ctx.Err(), r.checkOwnerLocked(spec.Name)); err != nil {
		return err
	}
	defer r.updateDefaultLocked()
	// The starter comes by itself only when there is no other model, and clients may know it by now.
	if r.starter != nil {
		if err := r.save(record{Spec: *r.starter, Starter: true}); err != nil {
			return err
		}
		r.starter = nil
	}
	added := time.Now()
	if earlier, ok := r.stored.Get(spec.Name); ok && !earlier.Starter {
		added = earlier.Added
	}
	return r.save(record{Spec: spec, Added: added})
}

// Restart starts a model's engines again.
func (r *Registry) Restart(name string) error {
	m, err := r.Model(name)
	if err != nil {
		return err
	}
	if !m.Deployed() {
		return problem.Conflict("", "%q has not been deployed yet; deploy it again if that failed", name)
	}
	m.Restart()
	return nil
}

// Remove drains and stops a model, and forgets it. Its weights stay on disk.
func (r *Registry) Remove(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.Model(name); err != nil {
		return err
	}
	if err := r.checkOwnerLocked(name); err != nil {
		return err
	}
	if chosen, _ := r.chosen.Get(defaultKey); chosen == name {
		if err := r.chosen.Delete(defaultKey); err != nil {
			return err
		}
	}
	if err := r.stored.Delete(name); err != nil {
		return err
	}
	if r.starter != nil && r.starter.Name == name {
		r.starter = nil
	}
	r.updateDefaultLocked()
	r.deps.Fleet.Remove(name)
	return nil
}

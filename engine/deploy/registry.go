// Package deploy knows which models there are. Those of the config file belong
// to the file; those that an administrator deploys are stored. It gives both to
// the fleet, and says which is the default.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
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
	// SetDefault is called with the name of the default model, or with "" if there is none.
	SetDefault func(model string)
}

// Registry is the list of models, from the file and from the store. It is safe for concurrent use.
type Registry struct {
	deps   Deps
	stored *setting.Group[record]
	chosen *setting.Setting[string]
	pulls  pulls

	// mu guards the rest. It is taken inside a setting.Change, and before any lock of the fleet's.
	mu sync.Mutex
	// declared is what the config file says.
	declared []engine.Spec
	// starter is the starter model, which is stored only once another model is.
	starter *engine.Spec
}

var (
	storedModels  = setting.Definition[record]{Table: "models"}
	chosenDefault = setting.Definition[string]{Table: "model_choices", ConfigKey: "default_model"}
)

const defaultKey = "default"

// Open reads the stored models. Declare starts them.
func Open(deps Deps) (*Registry, error) {
	stored, err := setting.OpenGroup(deps.DB, storedModels)
	if err != nil {
		return nil, err
	}
	chosen, err := setting.Open(deps.DB, chosenDefault, defaultKey)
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
	r.starter = starter
	if defaultModel == "" {
		r.chosen.Declare(nil)
	} else {
		r.chosen.Declare(&defaultModel)
	}
	r.modelsChangedLocked()
	if defaultModel != "" && !slices.Contains(r.namesLocked(), defaultModel) {
		r.deps.Log.Warn("default_model is not the name of a model yet", "default_model", defaultModel)
	}
	return nil
}

func (r *Registry) applyLocked(declared []engine.Spec, starter *engine.Spec) error {
	specs := slices.Clone(declared)
	for _, rec := range r.recordsInForce(declared) {
		specs = append(specs, r.unseal(rec))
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

// Revision changes when a stored model is replaced, or begins to be.
func (r *Registry) Revision(name string) setting.Revision { return r.stored.Get(name).Revision }

// Prepare completes a Spec for Deploy, and refuses one that does not fit. It may ask the hub.
func (r *Registry) Prepare(ctx context.Context, typed engine.Spec) (engine.Spec, error) {
	spec, preview, err := r.Preview(ctx, typed)
	if err != nil {
		return spec, err
	}
	if !preview.Fits {
		return spec, problem.Conflict("", "%s: %s", spec.Name, preview.Cause)
	}
	return spec, nil
}

// Deploy begins to add or replace a model. The model is stored once it has
// passed its smoke test, and only if change was stored, with its audit event.
func (r *Registry) Deploy(change *setting.Change, seen setting.Revision, spec engine.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.checkOwnerLocked(spec.Name); err != nil {
		return err
	}
	if err := r.stored.Touch(change, seen, spec.Name); err != nil {
		return err
	}
	// Changes run one at a time, so the later one sees this without a lock.
	logged := false
	change.AfterCommit(func() { logged = true })
	return r.deps.Fleet.Deploy(spec, func(ctx context.Context) error {
		return setting.ApplyUnaudited(r.deps.DB, func(later *setting.Change) error {
			if !logged {
				return errors.New("the deployment could not be written to the audit log")
			}
			return r.commit(ctx, later, spec)
		})
	})
}

func (r *Registry) commit(ctx context.Context, change *setting.Change, spec engine.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := cmp.Or(ctx.Err(), r.checkOwnerLocked(spec.Name)); err != nil {
		return err
	}
	if err := r.settleStarterLocked(change, spec.Name); err != nil {
		return err
	}
	added := time.Now()
	if earlier := r.stored.Get(spec.Name); earlier.Stored() && !earlier.Value.Starter {
		added = earlier.Value.Added
	}
	if err := r.save(change, record{Spec: spec, Added: added}); err != nil {
		return err
	}
	change.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.starter = nil
		r.modelsChangedLocked()
	})
	return nil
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
func (r *Registry) Remove(change *setting.Change, seen setting.Revision, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.Model(name); err != nil {
		return err
	}
	if err := r.checkOwnerLocked(name); err != nil {
		return err
	}
	return r.forgetLocked(change, seen, name)
}

func (r *Registry) forgetLocked(change *setting.Change, seen setting.Revision, name string) error {
	if err := r.stored.Delete(change, seen, name); err != nil {
		return err
	}
	r.chosen.ResetIf(change, func(chosen string) bool { return chosen == name })
	change.AfterCommit(func() { r.stop(name) })
	return nil
}

func (r *Registry) stop(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.starter != nil && r.starter.Name == name {
		r.starter = nil
	}
	r.modelsChangedLocked()
	// A reload may have given the name to the config file since Remove looked.
	if !hasName(r.declared, name) {
		r.deps.Fleet.Remove(name)
	}
}

package deploy

import (
	"slices"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/internal/store/setting"
)

// Deployed lists the models that administrators have deployed, oldest first, with their credentials.
func (r *Registry) Deployed() []engine.Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	specs := []engine.Spec{}
	for _, rec := range r.recordsInForce(r.declared) {
		if !rec.Starter {
			specs = append(specs, r.unseal(rec))
		}
	}
	return specs
}

// Put has change store some models that Preview has completed. Unlike Deploy, it does
// not wait for their tests: they start, or replace their engines, as the config file's do.
// A starter model gives way to any that runs on this box. Put then returns its name.
func (r *Registry) Put(change *setting.Change, specs []engine.Spec) (removedStarter string, err error) {
	if len(specs) == 0 {
		return "", nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for i, spec := range specs {
		if err := r.checkOwnerLocked(spec.Name); err != nil {
			return "", err
		}
		added := now.Add(time.Duration(i)) // This keeps their order, since the first model is the default.
		if earlier := r.stored.Get(spec.Name); earlier.Stored() && !earlier.Value.Starter {
			added = earlier.Value.Added
		}
		if err := r.save(change, record{Spec: spec, Added: added}); err != nil {
			return "", err
		}
	}
	starter, hasStarter := r.starterLocked()
	runsHere := func(s engine.Spec) bool { return !driver.Named(s.Engine).External }
	switch {
	case !hasStarter || hasName(specs, starter.Name):
	case slices.ContainsFunc(specs, runsHere):
		removedStarter = starter.Name
		err = r.forgetLocked(change, setting.Any, starter.Name)
	case r.starter != nil:
		err = r.save(change, record{Spec: starter, Starter: true})
	}
	change.TryAfterCommit(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.starter = nil
		defer r.modelsChangedLocked()
		return r.applyLocked(r.declared, nil)
	})
	return removedStarter, err
}

// PutDefault is ChooseDefault for a model that the same change may store. "" leaves the choice to the order of the models.
func (r *Registry) PutDefault(change *setting.Change, name string) error {
	var err error
	if name == "" {
		err = r.chosen.Reset(change, setting.Any)
	} else {
		err = r.chosen.Set(change, setting.Any, name)
	}
	change.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.updateDefaultLocked()
	})
	return err
}

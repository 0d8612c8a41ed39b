package deploy

import (
	"slices"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/internal/store/setting"
)

// OfferStarter serves spec if there is no other model.
func (r *Registry) OfferStarter(spec engine.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.deps.Fleet.Models()) > 0 {
		return nil
	}
	r.starter = &spec
	defer r.modelsChangedLocked()
	return r.applyLocked(nil, r.starter)
}

// KeepStarter has the first Declare serve spec if there is no other model. It is for a starter whose engine runs already.
func (r *Registry) KeepStarter(spec engine.Spec) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.records()) == 0 {
		r.starter = &spec
	}
}

// starterLocked returns the starter model, stored or not.
func (r *Registry) starterLocked() (engine.Spec, bool) {
	if r.starter != nil {
		return *r.starter, true
	}
	for _, rec := range r.recordsInForce(r.declared) {
		if rec.Starter {
			return rec.Spec, true
		}
	}
	return engine.Spec{}, false
}

// recordsInForce lists the stored models that the file's models do not set aside.
// They set aside one of the same name. On a GPU, any that runs here sets the starter aside.
func (r *Registry) recordsInForce(declared []engine.Spec) []record {
	runsHere := func(s engine.Spec) bool { return !driver.Named(s.Engine).External }
	return slices.DeleteFunc(r.records(), func(rec record) bool {
		isInTheWay := rec.Starter && driver.Named(rec.Spec.Engine).NeedsGPU() && slices.ContainsFunc(declared, runsHere)
		return isInTheWay || hasName(declared, rec.Spec.Name)
	})
}

// settleStarterLocked is part of storing a deployed model. It removes the starter if that
// gave way. Otherwise it stores it, because the starter comes by itself only when
// there is no other model, and clients may know it by now.
func (r *Registry) settleStarterLocked(change *setting.Change, deployed string) error {
	starter, ok := r.starterLocked()
	if !ok {
		return nil
	}
	if m, ok := r.deps.Fleet.Model(starter.Name); !ok || !m.DisplacedBy(deployed) {
		if r.starter == nil {
			return nil
		}
		return r.save(change, record{Spec: starter, Starter: true})
	}
	r.deps.Log.Info("the starter model gave way, and is removed", "starter", starter.Name, "model", deployed)
	return r.forgetLocked(change, setting.Any, starter.Name)
}

// modelsChangedLocked tells others which model is now the starter, and which the default.
func (r *Registry) modelsChangedLocked() {
	starter, _ := r.starterLocked()
	r.deps.Fleet.SetStarter(starter.Name)
	r.updateDefaultLocked()
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Suspend lets another daemon adopt the engines, and returns the models' settings for it. The engines
// go on serving, but none is started or stopped until Resume or Leave. It fails while a model is changing.
func (f *Fleet) Suspend() ([]Spec, error) {
	f.runs.Suspend()
	if err := f.CheckSettled(); err != nil {
		return nil, errors.Join(err, f.runs.Resume())
	}
	var specs []Spec
	for _, m := range f.Models() {
		if m.Deployed() {
			specs = append(specs, m.Spec())
		}
	}
	return specs, nil
}

// CheckSettled fails while a model is being deployed, replaced or removed. The next daemon could not finish that.
func (f *Fleet) CheckSettled() error {
	for _, m := range f.Models() {
		if d := m.Status().Deployment; d != nil && !d.Stage.Ended() {
			return fmt.Errorf("model %q is being deployed", m.name)
		}
	}
	if draining := f.draining.list(); len(draining) > 0 {
		return fmt.Errorf("an old engine of model %q still finishes its requests", draining[0].model.name)
	}
	return nil
}

// Resume makes the engines of a suspended fleet its own. After an error it is as after Leave.
func (f *Fleet) Resume() error { return f.runs.Resume() }

// Leave gives the engines of a suspended fleet up. They still serve its leases, and Close does not stop them.
func (f *Fleet) Leave() { f.runs.Leave() }

// AwaitRunning waits until the engines that ran before this daemon did have been examined, or until ctx ends.
func (f *Fleet) AwaitRunning(ctx context.Context) {
	isPending := func(r *replica) bool {
		ranBefore := r.driver.External || r.adopted != nil && r.adopted.wasAdoptedLoaded
		state := r.currentState()
		return ranBefore && (state == StateWaiting || state == StateLoading)
	}
	for _, m := range f.Models() {
		_ = m.await(ctx, func() (bool, error) { return !slices.ContainsFunc(m.replicas, isPending), nil })
	}
}

// LeaseAdopted claims an adopted engine for a request that an earlier daemon still has on it, so
// that it is not stopped meanwhile. It returns the function that releases the claim.
func (m *Model) LeaseAdopted(replicaName string) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.replicas {
		if r.name == replicaName && r.adopted != nil {
			l := &Lease{replica: r, instance: r.adopted}
			r.adopted.addLease(l)
			m.inFlight++
			return func() { l.release(leaseProvedNothing) }
		}
	}
	return func() {}
}

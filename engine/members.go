package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// members is one Spec for each engine that s asks for.
func (s Spec) members() []Spec {
	members := slices.Repeat([]Spec{s}, max(s.Replicas, 1))
	for _, url := range s.ReplicaURLs {
		members = append(members, Spec{Name: s.Name, Engine: Attached, Source: s.Source, URL: url, APIKey: s.APIKey})
	}
	return members
}

// compareLocked sorts the model's replicas into those that spec can keep and
// the rest, and lists the engines that it lacks.
func (m *Model) compareLocked(spec Spec) (kept, outgoing []*replica, missing []Spec) {
	outgoing = slices.Clone(m.replicas)
	for _, member := range spec.members() {
		if i := slices.IndexFunc(outgoing, func(r *replica) bool { return r.spec.launchesLike(member) }); i >= 0 {
			kept = append(kept, outgoing[i])
			outgoing = slices.Delete(outgoing, i, i+1)
		} else {
			missing = append(missing, member)
		}
	}
	return kept, outgoing, missing
}

// startLocked starts members of spec, under names that none of kept has, once those in after are gone.
func (m *Model) startLocked(spec Spec, members []Spec, kept, after []*replica, trial bool) (started []*replica) {
	for n := 1; len(started) < len(members); n++ {
		name := fmt.Sprintf("%s#%d", m.name, n)
		if !slices.ContainsFunc(kept, func(r *replica) bool { return r.name == name }) {
			r := &replica{model: m, name: name, spec: members[len(started)], settings: spec, trial: trial}
			r.start(after)
			started = append(started, r)
		}
	}
	return started
}

// replaceLocked has replicas take the model's traffic, and outgoing drain and stop.
func (m *Model) replaceLocked(replicas, outgoing []*replica) {
	m.fleet.dismiss(outgoing)
	m.replicas, m.lastUse = replicas, time.Now()
	for _, r := range replicas {
		if r.trial && r.status.State == StateFailed { // it fell after its test
			r.restartLocked()
		}
		r.settings, r.trial = m.spec, false
		r.reviseLocked()
	}
	m.wakeLocked()
}

// vacate stops the engines that spec has no use for, unless one serves: a rollout then sees to them.
func (m *Model) vacate(spec Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if kept, outgoing, _ := m.compareLocked(spec); !m.rollingLocked() && len(outgoing) > 0 && !slices.ContainsFunc(outgoing, (*replica).servesLocked) {
		m.replaceLocked(kept, outgoing)
	}
}

// adopt takes a Spec that came through Apply. New engines are put on trial only
// if they are to replace one that serves.
func (m *Model) adopt(spec Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept, outgoing, missing := m.compareLocked(spec)
	switch ro := m.rollout; {
	case !m.rollingLocked() && (len(missing) == 0 || len(outgoing) == 0):
		if !reflect.DeepEqual(spec, m.spec) || !m.settled {
			m.rollout = nil
		}
		m.spec, m.settled = spec, true
		m.replaceLocked(append(kept, m.startLocked(spec, missing, kept, m.fleet.leavers(), false)...), outgoing)
	case m.rollingLocked() && reflect.DeepEqual(spec, ro.spec):
	case m.rollingLocked() && ro.commit != nil && reflect.DeepEqual(spec, m.spec): // a Deploy has yet to change it
	default:
		if !m.settled {
			m.spec, m.settled = spec, true
		}
		m.rollLocked(spec, nil)
	}
}

// remove turns requests away, and has the model's engines drain and stop.
func (m *Model) remove() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rollout != nil {
		m.rollout.cancel()
		m.fleet.dismiss(m.rollout.candidates)
	}
	m.removed = true
	m.replaceLocked(nil, m.replicas)
}

// dismiss has replicas drain and stop.
func (f *Fleet) dismiss(replicas []*replica) {
	f.leavingMu.Lock()
	defer f.leavingMu.Unlock()
	for _, r := range replicas {
		if r.retire(); r.spec.isLocal() {
			f.leaving = append(f.leaving, r)
		}
	}
}

// leavers are the dismissed replicas that may still hold memory.
func (f *Fleet) leavers() []*replica {
	f.leavingMu.Lock()
	defer f.leavingMu.Unlock()
	f.leaving = slices.DeleteFunc(f.leaving, (*replica).gone)
	return slices.Clone(f.leaving)
}

// until waits for a condition, which is tested with m.mu held whenever the model changes.
func (m *Model) until(ctx context.Context, holds func() (bool, error)) error {
	for {
		m.mu.Lock()
		done, err := holds()
		changed := m.changed
		m.mu.Unlock()
		if done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

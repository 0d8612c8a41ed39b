package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"launchpad/engine/driver"
	"launchpad/internal/base/problem"
)

// A replicaDiff is what separates a model's replicas from those that a Spec asks for.
type replicaDiff struct {
	kept     []*replica
	unwanted []*replica
	missing  []Spec
}

func (m *Model) diffLocked(s Spec) replicaDiff {
	diff := replicaDiff{unwanted: slices.Clone(m.replicas)}
	for _, wanted := range driver.Replicas(s) {
		i := slices.IndexFunc(diff.unwanted, func(r *replica) bool { return driver.SameLaunch(r.spec, wanted) })
		if i < 0 {
			diff.missing = append(diff.missing, wanted)
			continue
		}
		diff.kept = append(diff.kept, diff.unwanted[i])
		diff.unwanted = slices.Delete(diff.unwanted, i, i+1)
	}
	return diff
}

// newReplicas makes the replicas that are missing, under names that no kept one has. It does not start them.
// Those that adopt an engine keep its name, by which conversations know where they are cached.
func (m *Model) newReplicas(settings Spec, diff replicaDiff) []*replica {
	taken := map[string]bool{}
	for _, r := range diff.kept {
		taken[r.name] = true
	}
	names := make([]string, len(diff.missing))
	orphans := make([]*orphan, len(diff.missing))
	for i, launched := range diff.missing {
		orphans[i] = m.fleet.orphans.claim(launched)
		if orphans[i] != nil && !taken[orphans[i].note.Replica] {
			names[i] = orphans[i].note.Replica
			taken[names[i]] = true
		}
	}
	var made []*replica
	for i, name := range names {
		for number := 1; name == ""; number++ {
			if numbered := fmt.Sprintf("%s#%d", m.name, number); !taken[numbered] {
				name = numbered
			}
		}
		taken[name] = true
		r := newReplica(m, name, diff.missing[i], settings)
		if orphans[i] != nil {
			r.adopt(orphans[i])
		}
		made = append(made, r)
	}
	slices.SortStableFunc(made, func(a, b *replica) int { return cmp.Or(len(a.name)-len(b.name), cmp.Compare(a.name, b.name)) })
	return made
}

// startMissingLocked starts the replicas that m.spec lacks, with no smoke test, and retires the unwanted.
func (m *Model) startMissingLocked(diff replicaDiff) {
	started := m.newReplicas(m.spec, diff)
	for _, r := range started {
		r.start(m.fleet.draining.list())
	}
	m.switchLocked(append(diff.kept, started...), diff.unwanted)
}

// switchLocked gives the model's traffic to replicas, and has the unwanted ones drain and stop.
func (m *Model) switchLocked(replicas, unwanted []*replica) {
	m.fleet.draining.retire(unwanted)
	for _, r := range replicas {
		r.takeTraffic(m.spec)
	}
	m.replicas = replicas
	m.published.Store(&replicas)
	m.lastUse = time.Now()
	m.wakeLocked()
}

// retireUnwanted stops the engines that s has no use for. If one of them
// serves, it leaves them all for a rollout to replace.
func (m *Model) retireUnwanted(s Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	diff := m.diffLocked(s)
	anyServes := slices.ContainsFunc(diff.unwanted, func(r *replica) bool { return r.currentState() == StateReady })
	if len(diff.unwanted) > 0 && !anyServes && !m.isRollingOutLocked() {
		m.switchLocked(diff.kept, diff.unwanted)
	}
}

// apply takes a Spec that came through Fleet.Apply. New engines go through a
// rollout only if they are to replace others.
func (m *Model) apply(s Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	unchanged := reflect.DeepEqual(s, m.spec)
	if unchanged && m.starter.displacedBy != nil {
		return
	}
	if m.isRollingOutLocked() {
		alreadyUnderWay := reflect.DeepEqual(s, m.rollout.spec)
		// The caller of Apply does not know of a Deploy until that has committed.
		overtakenByDeploy := m.rollout.commit != nil && unchanged
		if alreadyUnderWay || overtakenByDeploy {
			return
		}
	} else if diff := m.diffLocked(s); len(diff.missing) == 0 || len(diff.unwanted) == 0 {
		if !unchanged || !m.deployed {
			m.rollout = nil // Its outcome was about other settings.
		}
		m.spec = s
		m.deployed = true
		m.startMissingLocked(diff)
		return
	}
	if !m.deployed {
		m.spec = s
		m.deployed = true
	}
	m.startRolloutLocked(s, nil)
}

// deploy takes a Spec that came through Fleet.Deploy.
func (m *Model) deploy(s Spec, commit func(context.Context) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isRollingOutLocked() {
		return problem.Conflict("name", "%q is being deployed; wait for that to end", s.Name)
	}
	if !m.deployed {
		m.spec = s
	}
	m.startRolloutLocked(s, commit)
	return nil
}

// remove turns requests away, and has the model's engines drain and stop.
func (m *Model) remove() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rollout != nil {
		m.rollout.cancel()
		m.fleet.draining.retire(m.rollout.currentCandidates())
	}
	m.removed = true
	m.switchLocked(nil, m.replicas)
}

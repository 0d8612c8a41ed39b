package engine

import "launchpad/internal/base/problem"

// OnDeploymentEnd calls done, on a goroutine of its own, when the model's latest deployment has ended.
// It does nothing if the model has had none.
func (m *Model) OnDeploymentEnd(done func(Deployment)) {
	m.mu.Lock()
	ro := m.rollout
	m.mu.Unlock()
	if ro == nil {
		return
	}
	go func() {
		<-ro.done
		done(ro.status())
	}()
}

// FailedSpec returns the settings, with secrets, of a replacement that failed and has not been dismissed.
func (m *Model) FailedSpec() (Spec, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.replacementFailedLocked() {
		return Spec{}, false
	}
	return m.rollout.spec, true
}

// DismissFailure forgets a replacement that failed, with its settings and its logs.
func (m *Model) DismissFailure() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.replacementFailedLocked() {
		return problem.Conflict("", "%q has no failed replacement to dismiss", m.name)
	}
	m.rollout = nil
	m.logs.dropRejected()
	return nil
}

func (m *Model) replacementFailedLocked() bool {
	return m.deployed && m.rollout != nil && m.rollout.status().Stage.Failed()
}

package engine

import "slices"

// Vision reports whether the model takes images, as far as is known without loading it.
func (m *Model) Vision() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spec.Vision || slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.info.Profile.Vision })
}

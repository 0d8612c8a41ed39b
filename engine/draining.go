package engine

import (
	"slices"
	"sync"
)

// drainingReplicas are those that have left their models, and may still hold memory.
type drainingReplicas struct {
	mu       sync.Mutex
	replicas []*replica
}

// retire has replicas drain and stop.
func (d *drainingReplicas) retire(replicas []*replica) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range replicas {
		r.retire()
		if !r.driver.External {
			d.replicas = append(d.replicas, r)
		}
	}
}

// list returns those that have not stopped yet.
func (d *drainingReplicas) list() []*replica {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.replicas = slices.DeleteFunc(d.replicas, (*replica).hasEnded)
	return slices.Clone(d.replicas)
}

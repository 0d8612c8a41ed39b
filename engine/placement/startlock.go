package placement

import (
	"context"
	"slices"
	"sync"
)

// unknownGPU names the start lock that engines share when no GPU can be read.
const unknownGPU = "unknown"

// AllGPUs lists the start locks for an engine that may use any GPU. With
// includeUnknown, the list also covers GPUs that cannot be read.
func (a *Allocator) AllGPUs(includeUnknown bool) []string {
	var gpus []string
	for _, device := range Devices(a.read()) {
		gpus = append(gpus, device.UUID)
	}
	if includeUnknown {
		gpus = append(gpus, unknownGPU)
	}
	return gpus
}

// LockStarts waits until no other engine is starting or stopping on the GPUs, or
// until ctx ends. Engines size themselves by the memory that they see free, so
// that must not change while they load. unlock may be called more than once.
func (a *Allocator) LockStarts(ctx context.Context, gpus []string) (unlock func()) {
	var held []chan struct{}
	for _, id := range slices.Sorted(slices.Values(gpus)) { // One order for all prevents deadlock.
		lock := a.startLock(id)
		select {
		case lock <- struct{}{}:
			held = append(held, lock)
		case <-ctx.Done():
		}
	}
	return sync.OnceFunc(func() {
		for _, lock := range held {
			<-lock
		}
	})
}

func (a *Allocator) startLock(id string) chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.startLocks[id] == nil {
		a.startLocks[id] = make(chan struct{}, 1)
	}
	return a.startLocks[id]
}

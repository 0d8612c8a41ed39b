package upstream

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// writingBytes bounds the translated requests that are on their way to one engine. An
	// engine reads a burst of prompts slowly, and each would otherwise be in memory twice meanwhile.
	writingBytes = 8 << 20
	// smallRequest is a size that a socket takes at once, so such a request never waits.
	smallRequest = 64 << 10
)

// writeGates holds a semaphore for each replica, which counts bytes.
type writeGates struct{ gates sync.Map }

// enter waits until a request of size bytes may be translated for a replica. leave may be called more than once.
func (w *writeGates) enter(ctx context.Context, replica string, size int) (leave func(), err error) {
	if size <= smallRequest {
		return func() {}, nil
	}
	found, _ := w.gates.LoadOrStore(replica, semaphore.NewWeighted(writingBytes))
	gate := found.(*semaphore.Weighted)
	weight := int64(min(size, writingBytes))
	if err := gate.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { gate.Release(weight) }), nil
}

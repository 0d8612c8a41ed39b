package gateway

import (
	"context"
	"sync"
	"time"
)

// A burst of large requests, read all at once, would all be in memory twice
// while each made slow progress. So a client has a few on their way in at a
// time, and the rest wait in their sockets. That delays none of them on average.
const (
	largeBody     = 64 << 10
	intakeWidth   = 8
	longestIntake = 50 * time.Millisecond // so that one which waits for something holds up no other
)

// intake has a channel of intakeWidth places for each client.
type intake struct{ places sync.Map }

// enter waits for a place, and returns the function that gives it up.
func (i *intake) enter(ctx context.Context, client string, size int64) (leave func()) {
	if size < largeBody {
		return func() {}
	}
	found, ok := i.places.Load(client)
	if !ok {
		found, _ = i.places.LoadOrStore(client, make(chan struct{}, intakeWidth))
	}
	places := found.(chan struct{})
	select {
	case places <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	timer := time.AfterFunc(longestIntake, func() { <-places })
	return func() {
		if timer.Stop() {
			<-places
		}
	}
}

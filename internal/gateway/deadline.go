package gateway

import (
	"context"
	"sync"
	"time"
)

// lazyDeadline is context.WithDeadline for a wait that is seldom needed: it sets no timer until someone asks about it.
type lazyDeadline struct {
	parent context.Context
	at     time.Time

	once   sync.Once
	ctx    context.Context
	cancel context.CancelFunc
}

func until(ctx context.Context, at time.Time) *lazyDeadline {
	return &lazyDeadline{parent: ctx, at: at}
}

func (d *lazyDeadline) armed() context.Context {
	d.once.Do(func() { d.ctx, d.cancel = context.WithDeadline(d.parent, d.at) })
	return d.ctx
}

func (d *lazyDeadline) Deadline() (time.Time, bool) { return d.armed().Deadline() }
func (d *lazyDeadline) Done() <-chan struct{}       { return d.armed().Done() }
func (d *lazyDeadline) Err() error                  { return d.armed().Err() }
func (d *lazyDeadline) Value(key any) any           { return d.armed().Value(key) }

// stop frees the timer. Every use of d must have returned.
func (d *lazyDeadline) stop() {
	if d.cancel != nil {
		d.cancel()
	}
}

package app

import (
	"context"
	"sync"
)

// loops is the daemon's background work. It is stopped before a handover, so that
// it saves what it has, and is started again if that fails. A loop must allow for that.
type loops struct {
	all []func(context.Context)
	// cancel is nil while they are stopped.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// background adds a loop, which runs from the end of Open until Close.
func (a *App) background(loop func(context.Context)) { a.loops.all = append(a.loops.all, loop) }

func (l *loops) start() {
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	for _, loop := range l.all {
		l.running.Go(func() { loop(ctx) })
	}
}

// stop returns when every loop has.
func (l *loops) stop() {
	if l.cancel != nil {
		l.cancel()
		l.cancel = nil
	}
	l.running.Wait()
}

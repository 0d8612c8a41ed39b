package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"launchpad/internal/dialect"
)

// ErrNoAnswer says that a run ended before it had any content.
var ErrNoAnswer = errors.New("the identical request got no answer")

// Source says where a run's bytes came from, and so how to read them.
type Source struct {
	Model    string
	Server   dialect.Server
	Sending  dialect.Sending
	Streamed bool
}

// Run is one answer as its engine sent it. One request writes it, and any number read it.
type Run struct {
	key      Key
	watchers int // guarded by Cache.mu, as is stop
	stop     func()

	mu      sync.Mutex
	source  *Source // set once there is content; from then on data only grows
	data    []byte
	usage   dialect.Usage
	err     error         // io.EOF after a success
	changed chan struct{} // made by those who wait
}

// Append adds what the engine sent.
func (r *Run) Append(p []byte) { r.update(func() { r.data = append(r.data, p...) }) }

// Publish lets others read the run.
func (r *Run) Publish(source Source) { r.update(func() { r.source = &source }) }

// Restart drops a failed attempt's bytes. The run must not have been published.
func (r *Run) Restart() { r.update(func() { r.data = nil }) }

// Count records what the answer was priced for.
func (r *Run) Count(usage dialect.Usage) { r.update(func() { r.usage = usage }) }

// Usage is what Count recorded.
func (r *Run) Usage() dialect.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.usage
}

func (r *Run) end(err error) { r.update(func() { r.err = cmp.Or(r.err, err, io.EOF) }) }

func (r *Run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// await returns when ready, which it calls with the lock held, is true.
func (r *Run) await(ctx context.Context, ready func() bool) error {
	for {
		r.mu.Lock()
		if ready() {
			r.mu.Unlock()
			return nil
		}
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		changed := r.changed
		r.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Source waits until the run has content, or has ended with none.
func (r *Run) Source(ctx context.Context) (source Source, err error) {
	var published *Source
	if err := r.await(ctx, func() bool { published = r.source; return published != nil || r.err != nil }); err != nil {
		return source, err
	}
	if published == nil {
		return source, ErrNoAnswer
	}
	return *published, nil
}

// Reader reads a published run from its start, and follows it to its end.
func (r *Run) Reader(ctx context.Context) io.Reader { return &follower{ctx: ctx, run: r} }

type follower struct {
	ctx  context.Context
	run  *Run
	read int
}

func (f *follower) Read(p []byte) (n int, err error) {
	waitErr := f.run.await(f.ctx, func() bool {
		n = copy(p, f.run.data[f.read:])
		if n == 0 {
			err = f.run.err
		}
		return n > 0 || err != nil
	})
	f.read += n
	return n, cmp.Or(waitErr, err)
}

package bench

import (
	"context"
	"errors"
	"time"

	"launchpad/internal/ops/capacity"
)

const (
	// watchEvery is how often a benchmark looks for real clients' requests.
	watchEvery = 100 * time.Millisecond
	// firstQuiet is how long clients must have been gone before it goes on. That doubles each time,
	// so that a benchmark does not keep filling the cache between a developer's turns.
	firstQuiet = 5 * time.Second
)

var errClientCame = errors.New("a client sent a request")

// betweenClients does some work while no real client uses the model. If one
// comes, it drops the work at once, and starts it again after they have gone.
func (j *job) betweenClients(ctx context.Context, work func(context.Context) error) error {
	for {
		if err := j.untilClientComes(ctx, work); !errors.Is(err, errClientCame) {
			return err
		}
		const mostDoublings = 6
		quiet := min(firstQuiet<<min(j.current().Interruptions, mostDoublings), capacity.AtWork)
		j.update(func(run *Run) { run.Interruptions++ })
		j.report(Progress{Stage: StageGivingWay})
		if err := j.awaitQuiet(ctx, quiet); err != nil {
			return err
		}
	}
}

func (j *job) untilClientComes(ctx context.Context, work func(context.Context) error) error {
	if j.engine.InUse() {
		return errClientCame
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	for tick := time.Tick(watchEvery); !j.engine.InUse(); {
		select {
		case err := <-done:
			return err
		case <-tick:
		}
	}
	cancel()
	if err := <-done; err == nil {
		return nil // The work had just ended.
	}
	return errClientCame
}

// awaitQuiet returns once the model has had no client's request for some time.
func (j *job) awaitQuiet(ctx context.Context, quiet time.Duration) error {
	tick := time.Tick(watchEvery)
	for lastUsed := time.Now(); time.Since(lastUsed) < quiet; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		}
		if j.engine.InUse() {
			lastUsed = time.Now()
		}
	}
	return nil
}

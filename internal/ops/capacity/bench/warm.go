package bench

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// warmAtOnce keeps a few engines busy, without a long queue at one.
const warmAtOnce = 4

// warm has the engine read each developer's conversation so far, as it would have by now.
// Those who come back last go first, so they are the first to be evicted.
func warm(ctx context.Context, engine Engine, developers []*developer, progress func(done int)) error {
	byReturn := slices.SortedFunc(slices.Values(developers), func(a, b *developer) int { return cmp.Compare(b.pause, a.pause) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(warmAtOnce)
	var done atomic.Int64
	for _, d := range byReturn {
		group.Go(func() error {
			if request, begun := d.history(); begun {
				if _, err := sendUntimed(ctx, engine, request); err != nil {
					return err
				}
			}
			progress(int(done.Add(1)))
			return nil
		})
	}
	return group.Wait()
}

// sendUntimed sends a request for as long as the model is too busy to take it.
func sendUntimed(ctx context.Context, engine Engine, request Request) (Usage, error) {
	return sendWithRetries(ctx, engine, request, func() {})
}

// sendWithRetries sends a request again after a refusal, as an agent does.
func sendWithRetries(ctx context.Context, engine Engine, request Request, started func()) (Usage, error) {
	for ctx.Err() == nil {
		usage, err := engine.Send(ctx, request, started)
		if !errors.Is(err, ErrBusy) {
			return usage, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return Usage{}, ctx.Err()
}

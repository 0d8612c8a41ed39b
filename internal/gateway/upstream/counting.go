package upstream

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// These bound how many prompts a tokenizer counts at once. One client cannot take all of a tokenizer's places.
const (
	countsPerClient    = 2
	countsPerTokenizer = 4
)

// countGates holds a semaphore for each tokenizer, and one for each client at each tokenizer.
type countGates struct{ gates sync.Map }

type gateKey struct{ tokenizer, client string }

// enter waits for a place at a tokenizer. The caller calls leave afterwards.
func (c *countGates) enter(ctx context.Context, client, tokenizer string) (leave func(), err error) {
	own := c.gate(gateKey{tokenizer, client}, countsPerClient)
	shared := c.gate(gateKey{tokenizer: tokenizer}, countsPerTokenizer)
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := shared.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, err
	}
	return func() {
		shared.Release(1)
		own.Release(1)
	}, nil
}

func (c *countGates) gate(key gateKey, places int64) *semaphore.Weighted {
	gate, _ := c.gates.LoadOrStore(key, semaphore.NewWeighted(places))
	return gate.(*semaphore.Weighted)
}

package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"launchpad/gpu"
)

const (
	// readingWait outlasts a monitor's own patience with the driver.
	readingWait = 25 * time.Second
	// settleWait bounds the wait for a stopped engine's memory to come back.
	settleWait = 10 * time.Second
	// unplacedGPU is the turn that is taken by GPU engines whose cards are not known.
	unplacedGPU = "unplaced"
)

// unread is what a monitor says before its first reading.
var unread = gpu.NewMonitor(gpu.Options{}).Snapshot().Cause

// A rack gives out the GPUs' memory, and the turns to start or stop on each.
type rack struct {
	read func() gpu.Snapshot

	mu      sync.Mutex
	claims  []*claim
	changed time.Time // when an engine last loaded or stopped on a GPU
	stopped time.Time
	turns   map[string]chan struct{}
}

// fresh waits for readings from after the last change.
func (k *rack) fresh(ctx context.Context) (s gpu.Snapshot) {
	k.mu.Lock()
	changed := k.changed
	k.mu.Unlock()
	sleepUntil(ctx, readingWait, func() bool {
		s = k.read()
		return s.Cause != unread && (s.Stale || len(s.Devices) == 0 || s.Time.After(changed))
	})
	return s
}

// settled tries fits on fresh readings, and again while a stopped engine's memory may be on its way back.
func (k *rack) settled(ctx context.Context, fits func(gpu.Snapshot) bool) {
	k.mu.Lock()
	limit := time.Until(k.stopped.Add(settleWait))
	k.mu.Unlock()
	sleepUntil(ctx, limit, func() bool { return fits(k.fresh(ctx)) })
}

// take sets memory aside for a demand. The claim is nil for an engine that starts unplaced.
func (k *rack) take(ctx context.Context, model string, d demand) (c *claim, err error) {
	if d.cards == 0 {
		return nil, nil
	}
	k.settled(ctx, func(s gpu.Snapshot) bool {
		k.mu.Lock()
		defer k.mu.Unlock()
		if c, err = choose(model, d, s, k.claims, nil); c != nil {
			k.claims = append(k.claims, c)
		}
		return c != nil || len(s.Devices) == 0
	})
	return c, err
}

func (k *rack) release(c *claim) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.claims = slices.DeleteFunc(k.claims, func(held *claim) bool { return held == c })
}

// mark notes that a claim's engine has loaded, or stopped.
func (k *rack) mark(c *claim, loaded bool) {
	if c == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if c.loaded, k.changed = loaded, time.Now(); !loaded {
		k.stopped = k.changed
	}
}

// awaitMemory returns when the readings show a claim's memory free, or it is
// no use to wait. It reports what is free on each of its cards, where known.
func (k *rack) awaitMemory(ctx context.Context, c *claim) map[string]uint64 {
	free := map[string]uint64{}
	if c == nil {
		return free
	}
	k.settled(ctx, func(s gpu.Snapshot) bool {
		for _, device := range placeable(s) {
			if device.MemoryFreeBytes != nil && !s.Stale {
				free[device.UUID] = *device.MemoryFreeBytes
			}
		}
		return !slices.ContainsFunc(c.seats, func(s seat) bool {
			now, known := free[s.uuid]
			return known && now < s.bytes-s.bytes/50
		})
	})
	return free
}

// turn waits until no other engine starts or stops on the GPUs, since engines
// size themselves by the memory that they see free. end may be called twice.
func (k *rack) turn(ctx context.Context, gpus []string) (end func()) {
	var held []chan struct{}
	for _, id := range slices.Sorted(slices.Values(gpus)) {
		k.mu.Lock()
		if k.turns[id] == nil {
			k.turns[id] = make(chan struct{}, 1)
		}
		turn := k.turns[id]
		k.mu.Unlock()
		select {
		case turn <- struct{}{}:
			held = append(held, turn)
		case <-ctx.Done():
		}
	}
	return sync.OnceFunc(func() {
		for _, turn := range held {
			<-turn
		}
	})
}

// sleepUntil waits for a condition that nothing signals, and reports whether it came.
func sleepUntil(ctx context.Context, limit time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !holds() {
		if pause(ctx, 20*time.Millisecond); ctx.Err() != nil {
			return false
		}
	}
	return true
}

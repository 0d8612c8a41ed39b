package placement

import (
	"context"
	"slices"
	"sync"
	"time"

	"launchpad/gpu"
)

const (
	// readingTimeout bounds the wait for a new reading. It is longer than the monitor's own wait for the driver.
	readingTimeout = 25 * time.Second
	// releaseTimeout bounds the wait for a stopped engine's memory to show as free.
	releaseTimeout = 10 * time.Second
	pollInterval   = 20 * time.Millisecond
)

// Allocator gives out the GPUs' memory. It is safe for concurrent use.
type Allocator struct {
	read func() gpu.Snapshot

	mu       sync.Mutex
	holdings []holding
	// lastChange is when an engine last loaded or stopped on a GPU, and lastStop when one last stopped.
	lastChange time.Time
	lastStop   time.Time
	// startLocks holds a semaphore of size 1 for each GPU.
	startLocks map[string]chan struct{}
}

// NewAllocator returns an allocator that gets the latest readings from read.
func NewAllocator(read func() gpu.Snapshot) *Allocator {
	return &Allocator{read: read, startLocks: map[string]chan struct{}{}}
}

// FreshSnapshot waits for a reading that was taken after the last load or stop.
func (a *Allocator) FreshSnapshot(ctx context.Context) gpu.Snapshot {
	a.mu.Lock()
	lastChange := a.lastChange
	a.mu.Unlock()
	var snapshot gpu.Snapshot
	poll(ctx, readingTimeout, func() bool {
		snapshot = a.read()
		noneComing := snapshot.Stale || len(snapshot.Devices) == 0
		return !snapshot.Pending && (noneComing || snapshot.Time.After(lastChange))
	})
	return snapshot
}

// Layout returns the present allocations over a reading. Those in ending count as given back.
func (a *Allocator) Layout(snapshot gpu.Snapshot, ending []*Allocation) *Layout {
	a.mu.Lock()
	defer a.mu.Unlock()
	holdings := slices.Clone(a.holdings)
	for i, h := range holdings {
		holdings[i].ending = slices.Contains(ending, h.Allocation)
	}
	return &Layout{snapshot: snapshot, holdings: holdings}
}

// Allocate sets memory aside for one engine of a model. Its results are those of Layout.Add.
func (a *Allocator) Allocate(ctx context.Context, model string, d Demand) (allocation *Allocation, err error) {
	if d.Cards == 0 {
		return nil, nil
	}
	a.whileMemoryReturns(ctx, func(snapshot gpu.Snapshot) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		layout := Layout{snapshot: snapshot, holdings: a.holdings}
		allocation, err = layout.Add(model, d)
		a.holdings = layout.holdings
		return allocation != nil || !layout.HasGPUs()
	})
	return allocation, err
}

// Restore sets aside the allocation of an engine that an earlier daemon started, if it has one.
func (a *Allocator) Restore(allocation *Allocation, loaded bool) {
	if allocation == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holdings = append(a.holdings, holding{Allocation: allocation, loaded: loaded})
}

// Release gives an allocation back.
func (a *Allocator) Release(allocation *Allocation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holdings = slices.DeleteFunc(a.holdings, func(h holding) bool { return h.Allocation == allocation })
}

// SetLoaded notes that an allocation's engine has loaded, or that it has stopped.
func (a *Allocator) SetLoaded(allocation *Allocation, loaded bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.holdings, func(h holding) bool { return h.Allocation == allocation })
	if i < 0 {
		return
	}
	a.holdings[i].loaded = loaded
	a.lastChange = time.Now()
	if !loaded {
		a.lastStop = a.lastChange
	}
}

// AwaitMemory waits until readings show an allocation's memory free, or until
// waiting is of no use. It returns the free bytes of each card, where known.
func (a *Allocator) AwaitMemory(ctx context.Context, allocation *Allocation) map[string]uint64 {
	free := map[string]uint64{}
	if allocation == nil {
		return free
	}
	a.whileMemoryReturns(ctx, func(snapshot gpu.Snapshot) bool {
		for _, device := range Devices(snapshot) {
			if device.MemoryFreeBytes != nil && !snapshot.Stale {
				free[device.UUID] = *device.MemoryFreeBytes
			}
		}
		return !slices.ContainsFunc(allocation.Shares, func(share Share) bool {
			now, known := free[share.UUID]
			return known && now < share.Bytes-share.Bytes/50 // Within 2% is near enough.
		})
	})
	return free
}

// whileMemoryReturns calls done on a fresh reading, and again until it reports
// true, for as long as a stopped engine's memory may be on its way back.
func (a *Allocator) whileMemoryReturns(ctx context.Context, done func(gpu.Snapshot) bool) {
	a.mu.Lock()
	limit := time.Until(a.lastStop.Add(releaseTimeout))
	a.mu.Unlock()
	poll(ctx, limit, func() bool { return done(a.FreshSnapshot(ctx)) })
}

// poll calls done at least once, and then until it reports true or the limit has passed.
func poll(ctx context.Context, limit time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
	}
}

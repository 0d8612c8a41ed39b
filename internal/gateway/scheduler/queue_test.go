package scheduler

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const tokenTime = 50 * time.Millisecond

// load is one client's traffic: so many requests at a time, each holding a slot for took.
type load struct {
	client           string
	weight, parallel int
	took             time.Duration
	expected         int64 // the output claimed in advance; the real output is took ÷ tokenTime

	served  time.Duration
	longest time.Duration // of its waits
}

func slotsOnly(slots int) func() []Replica {
	return func() []Replica { return []Replica{{Slots: slots}} }
}

func simulate(t *testing.T, slots int, maxWait, length time.Duration, loads ...*load) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(maxWait, slotsOnly(slots))
		ctx, cancel := context.WithTimeout(t.Context(), length)
		defer cancel()
		var mu sync.Mutex
		var clients sync.WaitGroup
		for _, l := range loads {
			for range l.parallel {
				clients.Go(func() {
					for ctx.Err() == nil {
						ticket, _ := q.Enter(l.client, 0)
						arrived := time.Now()
						if ticket.Wait(ctx, Request{Client: l.client, Weight: l.weight, Output: l.expected}) == nil {
							mu.Lock()
							l.served, l.longest = l.served+l.took, max(l.longest, time.Since(arrived))
							mu.Unlock()
							time.Sleep(l.took)
						}
						ticket.Leave(Usage{Output: int64(l.took / tokenTime)})
					}
				})
			}
			synctest.Wait()
		}
		clients.Wait()
		if running, waiting := q.Depth(); running+waiting+q.total+len(q.bytes)+len(q.started)+len(q.scheduler.shares) != 0 {
			t.Errorf("left behind: %+v", q.scheduler)
		}
	})
}

func TestALightClientDoesNotWaitBehindAFlood(t *testing.T) {
	for _, expected := range []int64{1, 20, 2000} { // right or wrong, the estimate must not matter
		flood := &load{client: "flood", parallel: 100, took: time.Second, expected: expected}
		light := &load{client: "light", parallel: 1, took: time.Second, expected: expected}
		simulate(t, 4, 10*time.Second, 500*time.Second, flood, light) // The flood is always overdue.
		if light.longest > 2*time.Second || flood.served+light.served < 4*499*time.Second {
			t.Errorf("expecting %d: the light client waited %s; %s and %s were served", expected, light.longest, flood.served, light.served)
		}
	}
}

func TestSlotsAreSharedByWorkAndWeight(t *testing.T) {
	long := &load{client: "long", parallel: 20, took: 5 * time.Second, expected: 20}
	short := &load{client: "short", parallel: 20, took: 200 * time.Millisecond, expected: 20}
	heavy := &load{client: "heavy", weight: 2, parallel: 20, took: time.Second, expected: 20}
	simulate(t, 4, 4*time.Minute, 1000*time.Second, long, short, heavy)
	for l, want := range map[*load]float64{long: 1000, short: 1000, heavy: 2000} {
		if got := l.served.Seconds(); got < 0.95*want || got > 1.05*want {
			t.Errorf("%s was given %v s, want about %v", l.client, got, want)
		}
	}
}

func TestOneClientCannotFillTheQueue(t *testing.T) {
	q := NewQueue(time.Minute, slotsOnly(1))
	var last *Ticket
	for range maxClientBytes / (32 << 20) {
		last, _ = q.Enter("big", 32<<20)
	}
	if _, err := q.Enter("big", 1); !errors.Is(err, ErrQueueFull) {
		t.Errorf("past its bound: %v", err)
	}
	if _, err := q.Enter("other", 1); err != nil {
		t.Errorf("another client: %v", err)
	}
	last.Leave(Usage{})
	if _, err := q.Enter("big", 1); err != nil {
		t.Errorf("after one left: %v", err)
	}
}

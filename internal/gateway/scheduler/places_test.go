package scheduler

import (
	"testing"
	"time"
)

// abandon sends so many turns, and gives each up at once.
func (b *bench) abandon(client string, count int) (requests []Request) {
	for range count {
		t := b.open(client)
		b.Cancel(t, b.now)
		requests = append(requests, t.Request)
	}
	return requests
}

func TestAFloodCannotGoFirstByRetryingAFewAtATime(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 1})
	running := b.open("other")
	saved := b.abandon("flood", 100)
	b.pass(testMaxWait * 99 / 100)

	light := b.open("light")
	for _, request := range saved[:2] {
		retry := b.add(request)
		b.finish(running)
		running = retry
	}
	b.want(light, true, "the light client's turn, after at most one of the flood's")
}

func TestTheRetriesOfAFewSubAgentsAreNoFlood(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 1})
	b.open("other")
	b.abandon("developer", 100)
	b.pass(testMaxWait + time.Second) // Those places have lapsed.

	arrived := b.now
	saved := b.abandon("developer", ordinaryTurns)
	b.pass(time.Second)
	for i, request := range saved {
		if retry := b.add(request); retry.isOfFlood() || !retry.Arrived.Equal(arrived) {
			t.Errorf("retry %d: of a flood is %v, and it counts from %s", i, retry.isOfFlood(), retry.Arrived)
		}
	}
	if len(b.places.counts) != 0 {
		t.Errorf("left behind: %v", b.places.counts)
	}
}

func TestOneClientCannotPushOutAnothersPlace(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 1})
	b.open("other")
	arrived := b.now
	saved := b.abandon("light", 1)
	b.abandon("flood", placesKept)
	b.pass(time.Second)
	if retry := b.add(saved[0]); !retry.Arrived.Equal(arrived) {
		t.Error("the light client's retry lost its place")
	}
}

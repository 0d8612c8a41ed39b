package scheduler

import (
	"fmt"
	"testing"
	"time"
)

func (b *bench) complete(client string) *Turn {
	return b.add(Request{Client: client, Prompt: 1000, Output: 30, Brief: true})
}

// saturate fills every slot with agents' turns, and has as many wait.
func (b *bench) saturate(slots int) (running, waiting []*Turn) {
	for i := range 2 * slots {
		t := b.add(Request{Client: fmt.Sprint("agent-", i), Prompt: 20_000, MayContinue: true})
		if i < slots {
			running = append(running, t)
		} else {
			waiting = append(waiting, t)
		}
	}
	return running, waiting
}

func TestAutocompleteTakesTheNextSlotAndKeepsItWhileSomeoneTypes(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 4})
	running, waiting := b.saturate(4)
	b.pass(testMaxWait) // The waiting turns are now overdue.

	first := b.complete("agent-4")
	b.want(first, false, "a completion with no slot free")
	b.finish(running[0])
	b.want(first, true, "a completion, before its own client's turn and overdue ones")
	b.finish(first)
	b.want(waiting[0], false, "a turn that would take the spare slot")

	b.pass(10 * time.Second)
	second := b.complete("other")
	b.want(second, true, "a completion in the spare slot")
	b.finish(second)
	b.finish(running[1])
	b.want(waiting[0], true, "a turn beside the spare slot")

	b.pass(testMaxWait/4 + time.Second)
	b.want(waiting[1], true, "a turn once nobody types")
}

func TestASmallEngineKeepsNoSpareSlot(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 2})
	b.finish(b.complete("typist"))
	running, _ := b.saturate(2)
	b.want(running[1], true, "a turn in the last slot")
}

func TestAutocompleteNeedsNoRoomInAFullCache(t *testing.T) {
	b := newBench(t)
	b.fill()
	cold := b.open("late")
	b.want(cold, false, "a cold turn")
	b.want(b.add(Request{Client: "typist", Prompt: 4000, Brief: true}), true, "a completion")
}

// shareOfBrief returns the part of a single slot's time that so many clients get, who always have
// brief turns waiting. Their weight is so low that they would get next to nothing without the lane.
func shareOfBrief(t *testing.T, clients int, each time.Duration) float64 {
	b := newBench(t, Replica{Name: "a", Slots: 1})
	var turns []*Turn
	turns = append(turns, b.add(Request{Client: "agent", Weight: 1000, Prompt: 1000}))
	for i := range clients {
		turns = append(turns, b.complete(fmt.Sprint("cheat-", i)))
	}
	const span = 100 * testMaxWait
	var express time.Duration
	for end := b.now.Add(span); b.now.Before(end); {
		for i, turn := range turns {
			if turn.replica == nil {
				continue
			}
			b.now = b.now.Add(each)
			if turn.express {
				express += each
			}
			again := turn.Request
			b.lastID++
			again.ID = b.lastID
			turns[i] = b.Add(again, b.now)
			b.finish(turn)
			break
		}
	}
	return express.Seconds() / span.Seconds()
}

func TestTheExpressLaneIsRationed(t *testing.T) {
	for _, c := range []struct {
		clients int
		each    time.Duration
		most    float64
	}{{1, time.Second, expressShare}, {1, 5 * time.Minute, expressShare}, {20, time.Second, laneShare}} {
		if got := shareOfBrief(t, c.clients, c.each); got > c.most+0.02 || got < c.most/2 {
			t.Errorf("%d clients with turns of %s had %.2f of the slot ahead of others, want about %.2f", c.clients, c.each, got, c.most)
		}
	}
}

func TestALongTurnInTheLaneDoesNotCloseItToOthers(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 4})
	long := b.complete("cheat")
	running, _ := b.saturate(4)
	b.want(b.complete("cheat"), false, "a client's second completion at once")
	b.finish(running[0])
	honest := b.complete("typist")
	b.want(honest, true, "another client's completion")
	b.finish(honest)

	b.now = b.now.Add(time.Hour)
	b.Finish(long, Usage{}, b.now)
	if b.hasCredit(long, b.now) || !b.hasCredit(honest, b.now) {
		t.Error("an hour in the lane must be its own client's debt, and nobody else's")
	}
}

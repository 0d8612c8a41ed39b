package scheduler

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

const (
	testMaxWait = 4 * time.Minute
	// testCache has room for four contexts of testContext, and a little more.
	testCache   = 450_000
	testContext = 100_000
)

// bench drives a scheduler by hand.
type bench struct {
	*Scheduler
	t      *testing.T
	now    time.Time
	lastID uint64
}

func newBench(t *testing.T, replicas ...Replica) *bench {
	if replicas == nil {
		replicas = []Replica{{Name: "a", Slots: 64, Cache: testCache}}
	}
	b := &bench{Scheduler: New(testMaxWait), t: t, now: time.Unix(0, 0)}
	b.SetReplicas(replicas)
	return b
}

func (b *bench) add(r Request) *Turn {
	if r.ID == 0 {
		b.lastID++
		r.ID = b.lastID
	}
	t := b.Add(r, b.now)
	b.pass(0)
	return t
}

// open sends the first turn of a conversation.
func (b *bench) open(client string) *Turn {
	return b.add(Request{Client: client, Prompt: testContext, MayContinue: true})
}

// follow sends the turn after parent.
func (b *bench) follow(parent *Turn) *Turn {
	return b.add(Request{
		Client: parent.Client, Parent: parent.ID, Shared: parent.Prompt, Replica: parent.Picked(), Prompt: parent.Prompt + 10, MayContinue: true,
	})
}

func (b *bench) finish(t *Turn) {
	b.Finish(t, Usage{Replica: t.Picked(), Prompt: t.Prompt, Output: 200}, b.now)
	b.pass(0)
}

func (b *bench) pass(d time.Duration) {
	b.now = b.now.Add(d)
	for b.Next(b.now) != nil {
		continue
	}
}

// fill runs the first turns of four conversations, which take the whole cache.
func (b *bench) fill() (turns []*Turn) {
	for i := range 4 {
		t := b.open(fmt.Sprint("member-", i))
		b.want(t, true, "a turn that fits")
		b.FirstToken(t, b.now)
		turns = append(turns, t)
	}
	return turns
}

// work has each conversation whose turn runs take a second over it, and send the next.
func (b *bench) work(turns []*Turn) {
	b.pass(time.Second)
	for i, t := range turns {
		if runs(t) {
			b.finish(t)
			turns[i] = b.follow(t)
		}
		if runs(turns[i]) {
			b.FirstToken(turns[i], b.now)
		}
	}
}

func runs(t *Turn) bool { return t.replica != nil }

func (b *bench) want(t *Turn, toRun bool, what string) {
	b.t.Helper()
	if runs(t) != toRun {
		b.t.Fatalf("%s: runs is %v after %s", what, runs(t), b.now.Sub(t.Arrived))
	}
}

func TestAWarmTurnPassesAColdOneThatWouldEvictIt(t *testing.T) {
	b := newBench(t)
	members := b.fill()
	cold := b.open("newcomer")
	b.finish(members[0])
	b.pass(time.Second)
	b.want(cold, false, "the cold turn, while a member pauses")
	b.want(b.follow(members[0]), true, "the warm turn")
	if waiting := b.Snapshot(b.now).Waiting; len(waiting) != 1 || waiting[0].Reason != ForCache {
		t.Errorf("waiting: %+v", waiting)
	}
}

func TestAConversationThatStaysIdleLosesItsPlace(t *testing.T) {
	b := newBench(t)
	members := b.fill()
	cold := b.open("newcomer")
	b.finish(members[0])
	b.pass(testMaxWait / 4)
	b.want(cold, true, "the cold turn")
}

func TestARequestThatIsNoConversationKeepsNoPlace(t *testing.T) {
	b := newBench(t)
	var batch []*Turn
	for range 5 {
		batch = append(batch, b.add(Request{Client: "batch", Prompt: testContext}))
	}
	b.want(batch[4], false, "the fifth")
	b.finish(batch[0])
	b.want(batch[4], true, "the fifth, once the first has ended")
}

func TestASmallRequestDoesNotWaitForRoom(t *testing.T) {
	b := newBench(t)
	b.fill()
	b.open("newcomer")
	b.want(b.add(Request{Client: "light", Prompt: 500}), true, "the small request")
}

func TestAColdTurnStartsBeforeMaxWaitThoughTheMembersNeverRest(t *testing.T) {
	b := newBench(t)
	members := b.fill()
	cold := b.open("newcomer")
	for !runs(cold) && b.now.Sub(cold.Arrived) < testMaxWait {
		b.work(members)
	}
	if waited := b.now.Sub(cold.Arrived); waited < testMaxWait/2 || waited > testMaxWait*15/16 {
		t.Errorf("it waited %s", waited)
	}
	if waiting := b.Snapshot(b.now).Waiting; len(waiting) != 1 || waiting[0].Reason != ForRotation {
		t.Errorf("one member should have given up its place: %+v", waiting)
	}
}

func TestARetryKeepsItsPlaceForAWhile(t *testing.T) {
	b := newBench(t, Replica{Slots: 1})
	running := b.open("other")
	first := b.open("a")
	b.pass(time.Second)
	second := b.open("a")
	b.Cancel(first, b.now)
	b.pass(5 * time.Second)
	retry := b.add(first.Request)
	b.finish(running)
	b.want(retry, true, "the retry")

	b.Cancel(second, b.now)
	b.pass(testMaxWait + time.Second)
	if late := b.add(second.Request); !late.Arrived.Equal(b.now) {
		t.Errorf("a late retry counts from %s", late.Arrived)
	}
}

func TestAForkAndItsParentsNextTurnAreBothWarm(t *testing.T) {
	for _, forkHasEnded := range []bool{false, true} {
		b := newBench(t, Replica{Name: "a", Slots: 64, Cache: testCache + testContext*6/10})
		members := b.fill()
		cold := b.open("newcomer")
		b.finish(members[0])
		fork := b.follow(members[0])
		if forkHasEnded {
			b.finish(fork)
		}
		b.want(b.follow(members[0]), true, "the next turn")
		b.want(cold, false, "the cold turn")
	}
}

func TestASubAgentThatSharesOnlyAnOpeningIsCold(t *testing.T) {
	b := newBench(t)
	members := b.fill()
	b.finish(members[0])
	agent := b.add(Request{Client: "member-0", Parent: members[0].ID, Shared: 6000, Replica: "a", Prompt: 60_000, MayContinue: true})
	b.want(agent, false, "the sub-agent")
	b.want(b.follow(members[0]), true, "the main conversation")
}

func TestAFloodThatFillsTheCacheMakesWayAtItsNextTurn(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 64, Cache: 10 * testContext})
	var flood []*Turn
	for range 30 {
		flood = append(flood, b.open("flood"))
	}
	light := b.open("light")
	b.work(flood)
	b.want(light, true, "the light client's cold turn")
}

func TestAFloodCannotKeepTheCacheByCheapTurnsOnLongContexts(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 64, Cache: 7 * testContext})
	var turns []*Turn
	for range 6 {
		turns = append(turns, b.open("flood"))
	}
	for _, client := range []string{"member", "newcomer"} {
		turns = append(turns, b.add(Request{Client: client, Prompt: testContext * 4 / 10, MayContinue: true}))
	}
	for range 300 {
		b.work(turns)
		for _, turn := range turns[6:] {
			if turn.rotated || b.now.Sub(turn.Arrived) > 5*time.Second {
				t.Fatalf("%s gave way to the flood", turn.Client)
			}
		}
	}
}

func TestConversationsSpreadOverReplicasAndStayWhereTheyAreWarm(t *testing.T) {
	b := newBench(t, Replica{Name: "a", Slots: 8, Cache: testCache}, Replica{Name: "b", Slots: 8, Cache: testCache})
	turns := append(b.fill(), b.fill()...)
	homes := map[string]int{}
	for _, turn := range turns {
		homes[turn.Picked()]++
		b.finish(turn)
		if next := b.follow(turn); !runs(next) || next.Picked() != turn.Picked() {
			t.Fatalf("a turn left replica %s", turn.Picked())
		}
	}
	if homes["a"] != 4 || homes["b"] != 4 {
		t.Errorf("got %v", homes)
	}
}

func TestARestartedEngineHasAnEmptyCache(t *testing.T) {
	b := newBench(t)
	members := b.fill()
	for _, member := range members {
		b.finish(member)
	}
	b.SetReplicas([]Replica{{Name: "a", Started: b.now, Slots: 64, Cache: testCache}})
	b.fill()
	b.want(b.follow(members[0]), false, "a turn from before the restart")
}

func TestAPromptLargerThanTheCacheStillGetsItsTurn(t *testing.T) {
	b := newBench(t)
	b.want(b.add(Request{Client: "a", Prompt: 2 * testCache}), true, "the turn")
}

func TestOneOddMissDoesNotShrinkTheReach(t *testing.T) {
	r := newReach(1000, true)
	for _, depth := range []int64{2000, 3000, 3900} {
		r.observe(depth, true)
	}
	r.observe(4000, false)
	r.observe(1500, false)
	if r.tokens != 4000 {
		t.Errorf("the reach is %d", r.tokens)
	}
}

// Whatever happens in whatever order, slots are never exceeded, every turn ends, and nothing is left behind.
func TestAnyOrderOfEventsLeavesNothingBehind(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		kinds := []Replica{
			{Name: "a", Slots: 3, Cache: testCache}, {Name: "b", Slots: 2, Cache: testCache, HasHostCache: true},
			{Name: "c", Slots: 2}, {Name: "d", Slots: 2, Cache: 2 * testContext, SlotCache: testContext},
		}
		b := newBench(t, kinds[:1+random.IntN(4)]...)
		var open, ended []*Turn
		end := func(i int) {
			turn := open[i]
			open = append(open[:i], open[i+1:]...)
			if !runs(turn) {
				b.Cancel(turn, b.now)
				return
			}
			b.FirstToken(turn, b.now)
			b.pass(time.Duration(random.IntN(1000)) * time.Millisecond)
			b.Finish(turn, Usage{
				Replica: turn.Picked(), Prompt: turn.Prompt, Cached: random.Int64N(turn.Prompt), Output: random.Int64N(500), HasCached: true, Answered: true,
			}, b.now)
			ended = append(ended, turn)
		}
		for range 400 {
			switch n := random.IntN(20); {
			case n < 4:
				open = append(open, b.add(Request{Client: fmt.Sprint(random.IntN(4)), Prompt: 1 + random.Int64N(2*testContext), MayContinue: n > 0}))
			case n < 9 && len(ended) > 0:
				open = append(open, b.follow(ended[max(0, len(ended)-1-random.IntN(4))]))
			case n < 18 && len(open) > 0:
				end(random.IntN(len(open)))
			case n == 18:
				b.SetReplicas(kinds[random.IntN(4):])
			}
			b.pass(time.Duration(random.IntN(5000)) * time.Millisecond)
			for _, r := range b.replicas {
				if len(r.running) > r.Slots {
					t.Fatalf("seed %d: replica %s runs %d", seed, r.Name, len(r.running))
				}
			}
		}
		b.pass(testMaxWait)
		if running, waiting := b.Depth(); waiting > 0 && running == 0 {
			t.Errorf("seed %d: %d wait for idle engines", seed, waiting)
		}
		for len(open) > 0 {
			end(0)
		}
		for _, r := range b.replicas {
			if r.runningSize != 0 || len(r.runningParents) != 0 || r.clock.tokens != 0 || len(r.cache.byID) > 2*len(r.cache.contexts) {
				t.Errorf("seed %d: left behind: %+v", seed, r)
			}
		}
		if c := b.Costs(); !(c.Prompt > 0 && c.Step > 0 && c.Attend >= 0 && c.Read >= 0 && c.Batch > 0) {
			t.Errorf("seed %d: the costs are %+v", seed, c)
		}
	}
}

func TestHitsJustPastACachesSizeDoNotMakeItLookEndless(t *testing.T) {
	r := newReach(1000, false)
	for range 10 {
		r.observe(1050, true)
	}
	if r.tokens != 1050 {
		t.Errorf("the reach is %d", r.tokens)
	}
}

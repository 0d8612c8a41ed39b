package rig

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig/sim"
)

// Setup is what stands between the developers and the engines in a simulation.
type Setup struct {
	// Straight sends each developer to one engine, with no scheduler.
	Straight bool
	// Replicas is 1 if it is left out.
	Replicas int
	// Client names a developer's client, and gives its weight. If it is left out, each has a client of its own.
	Client func(developer int) (name string, weight int)
	// Watcher is told what the gateway tells its capacity monitor. It may be left out.
	Watcher *Watcher
}

// A simulation is a list of events in the engine's time.
type simulation struct {
	Load
	Setup
	now    float64
	events []event // events is ordered from the latest.

	engines   []*steppedEngine
	scheduler *scheduler.Scheduler
	// waiting has, for each turn in the scheduler, what to do when it starts.
	waiting map[*scheduler.Turn]func()

	samples       []*sample
	conversations int    // conversations counts those that were started.
	lastID        uint64 // lastID numbers turns and blocks.
}

type event struct {
	at     float64
	happen func()
}

// steppedEngine holds back what a pass made until the pass has ended.
type steppedEngine struct {
	*sim.Engine
	stepping  bool
	afterStep []func()
}

// Simulate runs a load. It also returns what the scheduler knew at the end.
func Simulate(load Load, setup Setup) (Report, scheduler.Snapshot) {
	s := &simulation{
		Load: load, Setup: setup, conversations: load.Developers,
		scheduler: scheduler.New(load.MaxWait), waiting: map[*scheduler.Turn]func(){},
	}
	var replicas []scheduler.Replica
	for i := range max(setup.Replicas, 1) {
		s.engines = append(s.engines, &steppedEngine{Engine: sim.New(load.Hardware)})
		replicas = append(replicas, scheduler.Replica{
			Name: strconv.Itoa(i), Slots: 256, Cache: int64(load.Hardware.KVTokens), HasHostCache: load.Hardware.HostTokens > 0,
		})
	}
	s.scheduler.SetReplicas(replicas)
	s.tick()
	if setup.Watcher != nil {
		s.sample()
	}
	for developer := range load.Developers {
		s.after(load.arrival(developer), func() { s.converse(developer, developer) })
	}
	for s.now < load.Seconds {
		next := s.events[len(s.events)-1]
		s.events = s.events[:len(s.events)-1]
		s.now = next.at
		next.happen()
	}
	return load.summarize(s.samples), s.scheduler.Snapshot(s.clock())
}

func (s *simulation) clock() time.Time {
	return time.Unix(0, 0).Add(time.Duration(s.now * float64(time.Second)))
}

func (s *simulation) after(seconds float64, happen func()) {
	e := event{at: s.now + seconds, happen: happen}
	i, _ := slices.BinarySearchFunc(s.events, e, func(a, b event) int { return cmp.Compare(b.at, a.at) })
	s.events = slices.Insert(s.events, i, e)
}

func (s *simulation) tick() {
	s.dispatch()
	s.after(s.scheduler.Interval().Seconds(), s.tick)
}

func (s *simulation) dispatch() {
	for t := s.scheduler.Next(s.clock()); t != nil; t = s.scheduler.Next(s.clock()) {
		s.waiting[t]()
		delete(s.waiting, t)
	}
}

func (s *simulation) send(e *steppedEngine, request *sim.Request) {
	e.Add(request)
	if !e.stepping {
		e.stepping = true
		s.after(0, func() { s.step(e) })
	}
}

func (s *simulation) step(e *steppedEngine) {
	made := e.afterStep
	e.afterStep = nil
	for _, deliver := range made {
		deliver()
	}
	e.stepping = !e.Idle()
	if e.stepping {
		s.after(e.Step(s.now), func() { s.step(e) })
	}
}

// A playedTurn is what later turns need of an earlier one.
type playedTurn struct {
	workload.Turn
	id      uint64
	blocks  []sim.Hash
	replica string
	ended   float64
}

// converse has a developer play the nth conversation, and then the next that nobody has started.
func (s *simulation) converse(developer, n int) {
	turns := s.conversation(n)
	var played []*playedTurn
	var playNext func()
	playNext = func() {
		if len(played) == len(turns) {
			s.conversations++
			s.converse(developer, s.conversations-1)
			return
		}
		turn := &playedTurn{Turn: turns[len(played)]}
		parent := &playedTurn{}
		if turn.Parent >= 0 {
			parent = played[turn.Parent]
		}
		played = append(played, turn)
		s.after(min(turn.Pause, s.LongestPause), func() { s.play(developer, turn, parent, playNext) })
	}
	playNext()
}

// play sends one turn, and calls done when its answer has ended.
func (s *simulation) play(developer int, turn, parent *playedTurn, done func()) {
	s.fillPrompt(turn, parent)
	seen := &sample{developer: developer, sent: s.now}
	s.samples = append(s.samples, seen)
	if s.Straight {
		s.run(s.engines[developer%len(s.engines)], turn, seen, func() {}, done)
		return
	}

	request := s.describe(developer, turn, parent)
	t := s.scheduler.Add(request, s.clock())
	firstToken := func() { s.scheduler.FirstToken(t, s.clock()) }
	finish := func() {
		turn.ended = s.now
		if s.Watcher != nil {
			s.observe(request, parent, seen)
		}
		s.scheduler.Finish(t, scheduler.Usage{
			Replica: turn.replica, Prompt: int64(seen.prompt), Cached: int64(seen.cached), Output: int64(seen.output),
			HasCached: true, Answered: true,
		}, s.clock())
		s.dispatch()
		done()
	}
	s.waiting[t] = func() {
		turn.replica = t.Picked()
		i, _ := strconv.Atoi(turn.replica)
		s.run(s.engines[i], turn, seen, firstToken, finish)
	}
	s.dispatch()
}

// fillPrompt gives a turn the blocks that it shares with its parent, and new ones after them.
func (s *simulation) fillPrompt(turn, parent *playedTurn) {
	s.lastID++
	turn.id = s.lastID
	shared := min(turn.Reused, turn.Prompt) / sim.BlockTokens
	turn.blocks = slices.Clone(parent.blocks[:min(shared, len(parent.blocks))])
	for len(turn.blocks) < turn.Prompt/sim.BlockTokens {
		s.lastID++
		turn.blocks = append(turn.blocks, s.lastID)
	}
}

// describe tells the scheduler what the gateway would know. That is the shared
// prefix to a sixteenth of the parent's prompt, and the length of the last answer but not of this one.
func (s *simulation) describe(developer int, turn, parent *playedTurn) scheduler.Request {
	sixteenths := min(16, 16*(turn.Reused+sim.BlockTokens)/max(parent.Prompt, 1))
	request := scheduler.Request{
		Client: strconv.Itoa(developer), ID: turn.id, MayContinue: true,
		Parent: parent.id, Shared: int64(parent.Prompt * sixteenths / 16), Replica: parent.replica,
		Prompt: int64(turn.Prompt), Output: int64(cmp.Or(parent.Output, 256)),
	}
	if s.Client != nil {
		request.Client, request.Weight = s.Client(developer)
	}
	return request
}

// run has an engine answer a turn.
func (s *simulation) run(e *steppedEngine, turn *playedTurn, seen *sample, firstToken, done func()) {
	request := &sim.Request{Hashes: turn.blocks, Prompt: turn.Prompt, Output: turn.Output}
	request.OnToken = func(r *sim.Request) {
		if r.Made == 1 {
			e.afterStep = append(e.afterStep, func() {
				seen.firstToken = s.now
				firstToken()
			})
		}
		if r.Done() {
			e.afterStep = append(e.afterStep, func() {
				seen.end = s.now
				seen.prompt, seen.cached, seen.output = r.Prompt, r.Cached, r.Made
				done()
			})
		}
	}
	s.send(e, request)
}

package gateway

// This is the old daemon's side of a handover. guests.go is the new one's.
//
// A request that has been sent to a model finishes here, and settles with the
// new daemon. One that still waits is moved there, so that a model has one queue.

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/accounts"
	"launchpad/internal/gateway/link"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/recent"
	"launchpad/internal/gateway/scheduler"
)

// Memory is what the next daemon should know, so that conversations go on as they would have. Later versions read it as JSON.
type Memory struct {
	Seed          uint64
	Conversations []prompt.Remembered
	Queues        map[string]scheduler.Memory
	Responses     recent.Saved
}

// responsesHandedOver bounds the bytes of stored responses in a Memory, since requests wait while that is passed on.
const responsesHandedOver = 32 << 20

// drainingState is what a draining daemon tells each owner of the store.
type drainingState struct {
	accounts.State
	// Running has the turns that run, by model.
	Running map[string][]scheduler.Running
}

// These are the gateway's own operations on a link, beside those of package accounts.
const (
	opEndTurn       = "end_turn"
	opRemember      = "remember"
	opRememberRoute = "remember_route"
	opAuthorize     = "authorize"
	opKeepResponse  = "keep_response"
)

type endedTurn struct {
	Model  string
	Number int64
	Usage  scheduler.Usage
}

type rememberedTurn struct {
	Conversation   uint64
	Turn, Previous prompt.Turn
}

// An authorization asks whether a key may use a model, or else the search service that is named.
type authorization struct{ Secret, Model, SearchService string }

// Pause is a handover under way. No request is admitted or settled until Resume or Leave.
type Pause struct {
	gateway  *Gateway
	stateDir string
	owner    *link.Owner
}

// Pause begins a handover. Afterwards another daemon can open the store, and learn what this one has in flight.
// stopRequests is called if that daemon stops, or if the store has had no owner for as long as patience.
func (g *Gateway) Pause(stateDir string, patience time.Duration, stopRequests func()) (*Pause, error) {
	g.accounts.Pause()
	g.DismissGuests()
	accountsState := g.accounts.Track()
	state := func() any {
		running := map[string][]scheduler.Running{}
		for model, queue := range g.upstreams.Queues() {
			running[model] = queue.Running()
		}
		return drainingState{accountsState(), running}
	}
	p := &Pause{gateway: g, stateDir: stateDir}
	err := g.ledger.Flush()
	if err == nil {
		p.owner, err = link.Listen(stateDir, link.Options{State: state, Patience: patience, Stop: stopRequests})
	}
	if err != nil {
		p.Resume()
		return nil, err
	}
	return p, nil
}

// Memory returns what the gateway remembers.
func (p *Pause) Memory() Memory {
	m := Memory{Seed: prompt.Seed(), Conversations: p.gateway.conversations.All(), Queues: map[string]scheduler.Memory{}}
	m.Responses = p.gateway.recent.SaveNewest(responsesHandedOver)
	for model, queue := range p.gateway.upstreams.Queues() {
		m.Queues[model] = queue.Memory()
	}
	return m
}

// Resume goes on as before the pause. The store must be ours again.
func (p *Pause) Resume() {
	g := p.gateway
	if p.owner != nil {
		p.owner.Close()
	}
	guests, err := FindGuests(p.stateDir)
	if err := errors.Join(err, g.AdmitGuests(guests)); err != nil {
		g.log.Error("the requests of a daemon that still drains cannot be counted", "error", err)
	}
	g.ServeGuests()
	g.accounts.Resume()
}

// Leave completes the handover. It returns the function that ends the link, once the last request has settled.
func (p *Pause) Leave() (closeLink func()) {
	p.gateway.handOver()
	p.gateway.accounts.Leave(p.owner)
	return p.owner.Close
}

// Recall gives a gateway that has had no request an earlier daemon's memory.
func (g *Gateway) Recall(m Memory) {
	prompt.SetSeed(m.Seed)
	for _, c := range m.Conversations {
		g.conversations.Add(c.Key, c.Conversation)
	}
	g.recent.Restore(m.Responses)
	for model, memory := range m.Queues {
		g.upstreams.Queue(model).Recall(memory)
	}
}

// errMoved ends the part that this daemon has in a request, which then begins again in the next.
var errMoved = errors.New("the request was moved to the next daemon")

// A mobility says whether a request can still be moved.
type mobility struct{ state atomic.Int32 }

const (
	movable int32 = iota
	staying
	moving
)

// stay keeps a request in this daemon, because it is about to be edited, billed or answered. It fails if it is too late for that.
func (g *Gateway) stay(r *request) error {
	if r.in.Move == nil {
		return nil
	}
	if g.handedOver.Err() == nil {
		r.mobility.state.CompareAndSwap(movable, staying)
	}
	if r.mobility.state.Load() != staying {
		return errMoved
	}
	return nil
}

// interruptAtHandover ends a request's waits if it can be moved then. The caller must call stop.
func (g *Gateway) interruptAtHandover(r *request, interrupt func()) (stop func() bool) {
	return context.AfterFunc(g.handedOver, func() {
		if r.in.Move != nil && r.mobility.state.CompareAndSwap(movable, moving) {
			interrupt()
		}
	})
}

// isMoving reports whether a request that has come to its end here is to be moved.
func (g *Gateway) isMoving(r *request) bool {
	return r.in.Move != nil && g.handedOver.Err() != nil && r.mobility.state.Load() != staying
}

// move gives up what a request holds here, and has the next daemon answer it. It leaves no row.
func (g *Gateway) move(r *request) {
	if a := r.current; a != nil {
		g.supersede(r, a, nil)
	}
	if r.cacheRun != nil {
		g.cache.End(r.cacheRun, errMoved, false)
	}
	r.in.Move(r.in.Body, r.arrived) // The body is not recycled, since the transport may still read it.
}

// tellOwner passes news on to the daemon that this one has handed over to, if there is one.
func (g *Gateway) tellOwner(operation string, news func() any) {
	if owner := g.accounts.Owner(); owner != nil {
		_ = link.Tell(owner, operation, news()) // Without it, a conversation is placed less well, or must be sent whole.
	}
}

// authorizeWithOwner checks a request's key and rights after a handover, since only the store's owner hears of changes to them.
func (g *Gateway) authorizeWithOwner(asked authorization) error {
	owner := g.accounts.Owner()
	if owner == nil || asked.Secret == "" {
		return nil
	}
	var denied *dialect.Error
	if err := link.Call(owner, opAuthorize, asked, func(e *dialect.Error) { denied = e }); err != nil {
		return ledgerError(err)
	}
	if denied != nil {
		return denied
	}
	return nil
}

package gateway

// A guest is a daemon that has handed over and still finishes its requests. This
// daemon writes their rows, counts their holds, and leaves them their slots.

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/accounts"
	"launchpad/internal/gateway/link"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/recent"
	"launchpad/internal/gateway/scheduler"
	"launchpad/meter"
)

// Guests are the draining daemons of a state directory.
type Guests []*guest

type guest struct {
	link  *link.Drainer
	state drainingState

	// These are set when it is admitted. done is closed once it has been dismissed.
	accounts *accounts.Guest
	done     chan struct{}

	mu sync.Mutex
	// turns has the function that ends each of its turns that still runs.
	turns map[turnKey]func(scheduler.Usage)
}

type turnKey struct {
	model  string
	number int64
}

// FindGuests asks the draining daemons what they have in flight. With an error, it returns those that answered.
func FindGuests(stateDir string) (guests Guests, err error) {
	drainers, err := link.Connect(stateDir)
	for _, drainer := range drainers {
		found := &guest{link: drainer}
		if decodeErr := json.Unmarshal(drainer.State, &found.state); decodeErr != nil {
			drainer.Close()
			err = errors.Join(err, decodeErr)
			continue
		}
		guests = append(guests, found)
	}
	return guests, err
}

// InFlight lists the guests' calls, which the ledger must not take for a dead daemon's.
func (all Guests) InFlight() (ids []meter.ID) {
	for _, guest := range all {
		ids = append(ids, guest.state.InFlight...)
	}
	return ids
}

// AdmitGuests counts the guests' holds and turns. It must come before any request of our own is admitted.
func (g *Gateway) AdmitGuests(guests Guests) (err error) {
	g.guests = nil
	for _, guest := range guests {
		guest.accounts, err = g.accounts.Admit(guest.state.State)
		if err != nil {
			return err
		}
		guest.turns = map[turnKey]func(scheduler.Usage){}
		for model, turns := range guest.state.Running {
			for _, turn := range turns {
				guest.turns[turnKey{model, turn.Number}] = g.adoptTurn(model, turn)
			}
		}
		g.guests = append(g.guests, guest)
	}
	return nil
}

// adoptTurn gives a guest's turn its slot, and keeps its engine running, until end is called.
func (g *Gateway) adoptTurn(model string, turn scheduler.Running) (end func(scheduler.Usage)) {
	ticket := g.upstreams.Queue(model).Adopt(turn)
	releaseEngine := func() {}
	if target, _ := g.router.Target(model); target.Hosted != nil {
		releaseEngine = target.Hosted.LeaseAdopted(turn.On)
	}
	return func(usage scheduler.Usage) {
		usage.Answered = false // Its times are not known here, so nothing can be learned from it.
		releaseEngine()
		ticket.Leave(usage)
	}
}

// ServeGuests begins to answer the guests that were admitted.
func (g *Gateway) ServeGuests() {
	for _, guest := range g.guests {
		guest.done = make(chan struct{})
		go g.serveGuest(guest)
	}
}

func (g *Gateway) serveGuest(guest *guest) {
	defer close(guest.done)
	gone := guest.link.Serve(func(ctx context.Context, operation string, argument json.RawMessage) (any, error) {
		switch operation {
		case opEndTurn:
			return handle(argument, guest.endTurn)
		case opRemember:
			return handle(argument, g.rememberForGuest)
		case opRememberRoute:
			return handle(argument, g.rememberRouteForGuest)
		case opKeepResponse:
			return handle(argument, g.keepResponseForGuest)
		case opAuthorize:
			return handle(argument, g.authorizeForGuest)
		}
		return guest.accounts.Handle(ctx, operation, argument)
	})
	if gone {
		if err := guest.accounts.SettleLeftovers(); err != nil {
			g.log.Error("the requests of a daemon that died while it drained are billed only at the next start", "error", err)
		}
	}
	guest.accounts.Dismiss()
	for _, end := range guest.turns {
		end(scheduler.Usage{})
	}
}

// handle decodes an operation's argument for do.
func handle[Argument any](data json.RawMessage, do func(Argument) any) (any, error) {
	var argument Argument
	if err := json.Unmarshal(data, &argument); err != nil {
		return nil, err
	}
	return do(argument), nil
}

// endTurn ignores a turn that began after the handover.
func (guest *guest) endTurn(ended endedTurn) any {
	guest.mu.Lock()
	defer guest.mu.Unlock()
	key := turnKey{ended.Model, ended.Number}
	if end := guest.turns[key]; end != nil {
		delete(guest.turns, key)
		end(ended.Usage)
	}
	return nil
}

func (g *Gateway) rememberForGuest(r rememberedTurn) any {
	g.conversations.Remember(r.Conversation, r.Turn, r.Previous)
	return nil
}

func (g *Gateway) rememberRouteForGuest(routed prompt.Remembered) any {
	g.conversations.Add(routed.Key, routed.Conversation)
	return nil
}

func (g *Gateway) keepResponseForGuest(saved recent.Saved) any {
	g.recent.Restore(saved)
	return nil
}

// authorizeForGuest returns the *dialect.Error that a client would be refused with, or nil.
func (g *Gateway) authorizeForGuest(asked authorization) any {
	caller, err := g.Authenticate(asked.Secret)
	switch {
	case err != nil:
	case asked.SearchService == "":
		_, err = g.router.Authorize(caller, asked.Model)
	default:
		isAskedAndAllowed := func(name string) bool { return name == asked.SearchService && caller.MayReach(name) }
		if _, ok := g.providers.SearchService(isAskedAndAllowed); !ok {
			err = errNoSearchService
		}
	}
	if err == nil {
		return nil
	}
	denied := Explain(err)
	return &dialect.Error{Status: denied.Status, Code: denied.Code, Message: denied.Message, RetryAfter: denied.RetryAfter}
}

// AwaitGuests waits until the guests have finished their requests, and reports false if ctx ends first.
func (g *Gateway) AwaitGuests(ctx context.Context) bool {
	for _, guest := range g.guests {
		select {
		case <-guest.done:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// StopGuests asks the guests to end their requests now.
func (g *Gateway) StopGuests() {
	for _, guest := range g.guests {
		guest.link.Stop()
	}
}

// DismissGuests leaves the guests to the store's next owner.
func (g *Gateway) DismissGuests() {
	for _, guest := range g.guests {
		guest.link.Close()
	}
	for _, guest := range g.guests {
		if guest.done != nil {
			<-guest.done
		}
	}
	g.guests = nil
}

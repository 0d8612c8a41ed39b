// Package gateway is the request pipeline: it takes a client's request from
// its key to its row in the ledger.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/socket"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Deps is what the gateway works with.
type Deps struct {
	Log       *slog.Logger
	Directory *access.Directory
	Router    *route.Router
	Providers *provider.Registry
	Cache     *cache.Cache
	Book      *pricing.Book
	Ledger    *meter.Ledger
	Enforcer  *quota.Enforcer
	HashKey   optimize.Key

	// Lifetime ends the work that outlives its client, with ErrShutdown.
	Lifetime context.Context
	// ProviderDrain is how long a provider's answer is read on after its client hung up, to learn its real usage.
	ProviderDrain time.Duration
	// BodyMemory is the most bytes of request bodies to hold at once.
	BodyMemory int64
}

// Gateway serves clients.
type Gateway struct {
	Deps
	conversations *route.Conversations
	repeats       *repeats
	tags          *tags
	bodies        budget
	intake        intake
	crowd         atomic.Int64  // the large requests that have been sent and are still kept
	tidying       chan struct{} // bounds how many large prompts the rules work on at once, and so their memory
	queues        sync.Map      // *quota.Queue by model name
	serving       sync.RWMutex  // read-held by each request
}

// New returns a gateway.
func New(deps Deps) *Gateway {
	return &Gateway{
		Deps: deps, conversations: route.NewConversations(), repeats: newRepeats(), tags: newTags(deps.Enforcer),
		bodies: budget{limit: deps.BodyMemory, byClient: map[string]int64{}}, tidying: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

// Incoming is a request whose sender is known.
type Incoming struct {
	Codec   dialect.Codec
	Caller  *access.Caller
	Secret  string // the caller's key, if it came with one, to check again after a wait
	Header  http.Header
	Body    []byte // is the gateway's from then on, and is reused for other requests
	Traffic string // meter.Production or meter.Demo
	// Proposal is the rewrite that the Playground prepared for this request, if any.
	Proposal *Proposal

	room    *room
	flusher socket.Flusher
}

// call is one request on its way through the pipeline.
type call struct {
	*Gateway
	Incoming
	arrived time.Time
	out     *answer

	req       *dialect.Request // let go, with Body, once content has been forwarded
	stowed    []byte           // Body, compressed, in place of the two
	inCrowd   bool
	labels    meter.Labels // who is asking
	requested string
	choices   int64
	plan      route.Plan
	optimized *optimization // nil unless it was asked for
	auto      *decision     // nil unless the plan is Auto
	print     uint64        // its fingerprint, while the response cache is off

	shared   *cache.Run // the run that this request makes for the response cache, if any
	leg      *leg       // the model that it is at; the request ends as this does
	attempts []meter.Attempt
	overhead decimal.Decimal // what ask has spent
}

// Serve answers one request. Every way out of it settles exactly once.
func (g *Gateway) Serve(ctx context.Context, w http.ResponseWriter, in Incoming) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	c := &call{Gateway: g, Incoming: in, arrived: time.Now(), out: newAnswer(w, in.Codec)}
	c.out.flusher = in.flusher
	c.out.opening = func() { g.setLimitHeaders(c.Codec.Name(), c.out.header, &c.leg.row.Labels) }
	var err error = errInternal // what a panic leaves behind
	defer func() {
		err = c.settle(ctx, err)
		c.out.close(c.leg.end, err)
		c.letGo()
	}()
	err = c.run(ctx)
}

// Wait returns when the requests in flight have settled.
func (g *Gateway) Wait() {
	g.serving.Lock()
	defer g.serving.Unlock()
}

func (c *call) run(ctx context.Context) (err error) {
	if err := c.parse(); err != nil {
		return err
	}
	if c.plan, err = c.Router.Resolve(c.Caller, c.requested); err != nil {
		return err
	}
	if err := c.Ledger.Err(); err != nil {
		return ledgerError(err)
	}
	if err := c.optimize(); err != nil {
		return err
	}
	if c.plan.Auto {
		if err := c.routeAuto(ctx, c.ask); err != nil {
			return err
		}
	}
	if c.cacheable() {
		return c.throughCache(ctx)
	} else if !c.Cache.Enabled() && !c.bypassesCache() {
		c.print = c.fingerprint()
	}
	return c.followPlan(ctx)
}

func (c *call) parse() (err error) {
	c.labels = c.tags.labels(c.Caller, c.Header, c.arrived)
	c.labels[meter.Traffic] = c.Traffic
	if c.req, err = c.Codec.ReadRequest(c.Body); err != nil {
		return err
	}
	c.requested, c.choices = c.req.Model, c.req.Choices
	c.tags.report(&c.labels, meter.EndUser, c.req.EndUser, c.arrived)
	return nil
}

// outlive returns a context for work that may go on after ctx has ended, and a
// function that ends the work. If ctx ends first, left is called and decides.
func (g *Gateway) outlive(ctx context.Context, left func(stop func())) (context.Context, func()) {
	work, stop := context.WithCancel(g.Lifetime)
	unwatch := context.AfterFunc(ctx, func() { left(stop) })
	return work, func() {
		unwatch()
		stop()
	}
}

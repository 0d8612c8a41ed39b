// Package gateway takes a client's request from its body to its row in the ledger.
//
// Serve has three steps, each in the file of its name:
//
//	prepare  parses the request, routes it and runs the stages.
//	attempt  is made for each model of the plan: authorize, schedule, hold, send.
//	settle   prices the request, commits its row and gives up what it held.
//
// The routes are in package httpapi, what a route is in package endpoint, and
// what differs between engines and providers in package upstream.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"launchpad/internal/access"
	"launchpad/internal/gateway/accounts"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/recent"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/gateway/stage/media"
	"launchpad/internal/gateway/stage/media/pdftext"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/guard"
	"launchpad/internal/ops/traces"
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
	Guard     *guard.Guard
	Cache     *cache.Cache
	Captures  *capture.Store
	Book      *pricing.Book
	Ledger    *meter.Ledger
	Enforcer  *quota.Enforcer
	HashKey   optimize.Key
	// Lifetime ends the work that outlives its client, with ErrShutdown.
	Lifetime context.Context
	// ProviderDrain is how long a provider's answer is read on after its client hung up, to learn its real usage.
	ProviderDrain time.Duration
	// MaxWait is the longest that a turn should wait for an overloaded model.
	MaxWait time.Duration
	// Memory is the most bytes of requests and answers to hold at once.
	Memory int64
	// StoredResponses is the most bytes of recent responses to keep for the requests that refer back to them.
	StoredResponses int64
	// PDFReader extracts the text of PDFs.
	PDFReader pdftext.Reader
}

// Gateway serves clients.
type Gateway struct {
	log       *slog.Logger
	directory *access.Directory
	router    *route.Router
	providers *provider.Registry
	guard     *guard.Guard
	cache     *cache.Cache
	captures  *capture.Store
	book      *pricing.Book
	ledger    accounts.Ledger
	enforcer  accounts.Enforcer
	hashKey   optimize.Key
	lifetime  context.Context
	tracer    *traces.Tracer // tracer is nil unless spans are exported.

	upstreams        *upstream.Set
	memory           *budget.Budget
	conversations    *prompt.Conversations
	forms            *forms
	media            *media.Store
	recent           *recent.Store
	repeats          *repeats
	tags             *tags
	unopenedThinkers *unopenedThinkers

	accounts *accounts.Accounts
	// handedOver ends once the next daemon serves.
	handedOver context.Context
	handOver   context.CancelFunc
	guests     Guests

	uploadWarnings rate.Sometimes // uploadWarnings keeps a flood of refused uploads from flooding the log.
	serving        sync.RWMutex   // serving is read-held by each request until it has settled.
}

// New returns a gateway.
func New(deps Deps) *Gateway {
	books := accounts.New(deps.Ledger, deps.Enforcer)
	handedOver, handOver := context.WithCancel(context.Background())
	return &Gateway{
		accounts: books, handedOver: handedOver, handOver: handOver,

		log:       deps.Log,
		directory: deps.Directory,
		router:    deps.Router,
		providers: deps.Providers,
		guard:     deps.Guard,
		cache:     deps.Cache,
		captures:  deps.Captures,
		book:      deps.Book,
		ledger:    books.Ledger(),
		enforcer:  books.Enforcer(),
		hashKey:   deps.HashKey,
		lifetime:  deps.Lifetime,
		upstreams: upstream.NewSet(upstream.Options{
			Log: deps.Log, Router: deps.Router, Providers: deps.Providers, Book: deps.Book,
			Lifetime: deps.Lifetime, ProviderDrain: deps.ProviderDrain, MaxWait: cmp.Or(deps.MaxWait, answer.HeaderWait),
		}),
		memory:           budget.New(deps.Memory),
		conversations:    prompt.NewConversations(),
		forms:            newForms(),
		media:            media.NewStore(deps.PDFReader),
		recent:           recent.New(deps.StoredResponses),
		repeats:          newRepeats(),
		tags:             newTags(deps.Enforcer),
		unopenedThinkers: newUnopenedThinkers(),
		uploadWarnings:   rate.Sometimes{First: 10, Interval: 10 * time.Second},
	}
}

// Serve answers one request. Every way out of it, a panic included, settles the request exactly once,
// or moves it to the next daemon.
func (g *Gateway) Serve(ctx context.Context, w http.ResponseWriter, in Incoming) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	r := g.newRequest(in)
	r.trace = g.tracer.Begin(in.Header, in.Endpoint.Codec().Name(), r.arrived)
	w, saveCapture := g.beginCapture(r, w)
	defer saveCapture()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	out := answer.New(w, g.answerCodec(r), g.memory.Reserve(in.Caller.Client), hangUp)

	var err error = errInternal // This is what a panic leaves behind.
	defer func() {
		if g.isMoving(r) {
			g.move(r)
		} else {
			g.settle(ctx, r, out, err)
		}
	}()
	defer g.interruptAtHandover(r, hangUp)()
	err = blameThread(r, g.prepareAndAttempt(ctx, r, out))
}

func (g *Gateway) prepareAndAttempt(ctx context.Context, r *request, out *answer.Answer) error {
	if err := g.prepare(ctx, r, g.askWithin(r)); err != nil {
		return err
	}
	if r.optimization != nil {
		out.SetHeader(OptimizeHeader, string(r.optimization.stage.Record.Outcome))
	}
	if g.cacheable(r) {
		return g.answerThroughCache(ctx, r, out)
	}
	return g.followPlan(ctx, r, out)
}

// Wait returns when the requests in flight have settled.
func (g *Gateway) Wait() {
	g.serving.Lock()
	defer g.serving.Unlock()
}

// Reserve returns the reservation that a caller's body is read into.
func (g *Gateway) Reserve(caller *access.Caller) *budget.Reservation {
	return g.memory.Reserve(caller.Client)
}

// Waiting is how many requests wait for their turn at a model.
func (g *Gateway) Waiting(model string) int {
	_, waiting := g.upstreams.Queue(model).Depth()
	return waiting
}

// Snapshot is a hosted model's load.
func (g *Gateway) Snapshot(model string) scheduler.Snapshot {
	return g.upstreams.Queue(model).Snapshot()
}

// Refill starts a model's waiting requests. It must be called when the model gets more slots.
func (g *Gateway) Refill(model string) { g.upstreams.Queue(model).Refill() }

// Package gateway is the request pipeline: it takes a client's request from
// its key to its row in the ledger.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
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
	Book      *pricing.Book
	Ledger    *meter.Ledger
	Keeper    *quota.Keeper
}

// Gateway serves clients.
type Gateway struct {
	Deps
	conversations *route.Conversations
	tags          *tags
	queues        sync.Map     // *quota.Queue by model name
	serving       sync.RWMutex // read-held by each request
}

// New returns a gateway.
func New(deps Deps) *Gateway {
	return &Gateway{Deps: deps, conversations: route.NewConversations(), tags: newTags(deps.Keeper)}
}

// Incoming is a request whose sender is known.
type Incoming struct {
	Codec   dialect.Codec
	Caller  *access.Caller
	Header  http.Header
	Body    []byte
	Traffic string // meter.Production or meter.Demo
}

// call is one request on its way through the pipeline. Each step fills in its own fields.
type call struct {
	*Gateway
	Incoming
	arrived time.Time
	out     *answer
	row     meter.Row

	req     *dialect.Request // let go, with Body, once content has been forwarded
	choices int64

	target       route.Target
	conversation uint64
	previous     route.Turn
	size         promptSize

	info      engine.Info
	ticket    *quota.Ticket
	hold      *quota.Hold
	maxTokens int64 // the cap that the engine is sent; 0 for none

	sent     bool // an engine has had the request, and has not failed it
	replica  string
	reported dialect.Usage
	produced int64 // an estimate of the output
	end      dialect.End
}

// Serve answers one request. Every way out of it settles exactly once.
func (g *Gateway) Serve(ctx context.Context, w http.ResponseWriter, in Incoming) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	c := &call{Gateway: g, Incoming: in, arrived: time.Now(), out: newAnswer(w, in.Codec)}
	var err error = errInternal // what a panic leaves behind
	defer func() {
		err = c.settle(ctx, err)
		c.out.close(c.end, err)
	}()
	err = c.run(ctx)
}

// Wait returns when the requests in flight have settled.
func (g *Gateway) Wait() {
	g.serving.Lock()
	defer g.serving.Unlock()
}

func (c *call) run(ctx context.Context) error {
	if err := c.parse(); err != nil {
		return err
	}
	if err := c.route(); err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	if err := c.admit(ctx); err != nil {
		return err
	}
	return c.exchange(ctx)
}

func (c *call) parse() (err error) {
	c.row.Dialect = c.Codec.Name()
	c.row.Labels = c.tags.labels(c.Caller, c.Header, c.arrived)
	c.row.Labels[meter.Traffic] = c.Traffic
	if c.req, err = c.Codec.ReadRequest(c.Body); err != nil {
		return err
	}
	c.choices = c.req.Choices
	c.tags.report(&c.row.Labels, meter.EndUser, c.req.EndUser, c.arrived)
	return nil
}

func (c *call) route() (err error) {
	if c.target, err = c.Router.Resolve(c.Caller, c.req.Model); err != nil {
		return err
	}
	model := c.target.Model.Name()
	c.row.Labels[meter.Model], c.row.Labels[meter.Place] = model, meter.Local
	c.row.Rates = c.Book.Price(model).Rates
	c.conversation = c.conversations.Key(c.Caller.Client, model, c.Header, c.req)
	c.previous, _ = c.conversations.Get(c.conversation)
	c.size = sizeOf(c.req, len(c.Body), c.previous)
	return nil
}

// check turns away, before it queues, a request that could not be recorded or paid for.
func (c *call) check() error {
	if err := c.Ledger.Err(); err != nil {
		return ledgerError(err)
	}
	return c.Keeper.Check(c.claim(c.outputCap()).Least(), c.arrived)
}

package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/provider"
)

// providerModel is a model outside the box.
type providerModel struct {
	set   *Set
	model *provider.Model
}

func (p *providerModel) Status() Status {
	window := p.set.options.Book.Price(p.model.Name()).ContextTokens
	return Status{State: engine.StateReady, Window: window, Vision: true}
}

func (p *providerModel) Serving() bool { return true }

func (p *providerModel) Revision() string {
	settings, _ := p.set.options.Providers.Provider(p.model.Provider()) // A provider that is gone fails the call later.
	revision, _ := json.Marshal(settings)                               // Its settings are plain data.
	return string(revision)
}

func (p *providerModel) Terms() Terms {
	return Terms{Tries: 1, Invoiced: true, Remote: true, Provider: p.model.Kind()}
}

func (p *providerModel) Server(e endpoint.Endpoint, req *dialect.Request) dialect.Server {
	return e.ProviderServer(p.model, req)
}

// Measure allows for the whole body, since a provider may be sent what no engine could read.
func (p *providerModel) Measure(e endpoint.Endpoint, req *dialect.Request, previous prompt.Turn) prompt.Size {
	size := e.Measure(req, previous)
	size.Cover(len(req.Body) - req.MediaBytes)
	return size
}

func (p *providerModel) Enqueue(*access.Caller, int) (Ticket, error) { return noQueue{}, nil }

// noQueue is the ticket of a model that takes any number of requests at once.
type noQueue struct{}

func (noQueue) Join(scheduler.Request) bool                   { return true }
func (noQueue) Wait(context.Context, scheduler.Request) error { return nil }
func (noQueue) Arrived() time.Time                            { return time.Time{} }
func (noQueue) Replica() string                               { return "" }
func (noQueue) Number() int64                                 { return 0 }
func (noQueue) FirstToken()                                   {}
func (noQueue) OthersWait() bool                              { return false }
func (noQueue) Costs() scheduler.Costs                        { return scheduler.Costs{Batch: 1} }
func (noQueue) Yield()                                        {}
func (noQueue) Leave(scheduler.Usage) time.Duration           { return 0 }

func (p *providerModel) Ready(context.Context) (Info, error) {
	return Info{Profile: p.model.Profile(), MaxOutput: p.set.options.Book.Price(p.model.Name()).MaxOutput}, nil
}

func (p *providerModel) Count(ctx context.Context, call *Call, _ prompt.Size) (Count, error) {
	if !p.model.CountsTokens() {
		return Count{}, ErrNotCounted
	}
	leave, err := p.set.counting.enter(ctx, call.Caller.Client, p.model.Provider()+"/")
	if err != nil {
		return Count{}, err
	}
	defer leave()
	model, body, err := p.clearToLeave(call, p.model.CountRequest(call.Request, call.Sending))
	if err != nil {
		return Count{}, ErrNotCounted
	}
	tokens, err := model.CountTokens(ctx, body, call.Header)
	if errors.Is(err, provider.ErrNoCounter) {
		return Count{}, ErrNotCounted
	}
	// Providers call their count an estimate.
	return Count{Tokens: tokens, Margin: tokens/50 + 64}, err
}

func (p *providerModel) Send(ctx context.Context, call *Call, sink Sink) Result {
	name := p.model.Name()
	// The transport may read a body after it has returned, so this one is not from the pool.
	body := call.Server.AppendRequest(make([]byte, 0, call.Request.SentBytes), call.Request, call.Sending)
	model, body, err := p.clearToLeave(call, body)
	if err != nil {
		return Result{Err: Explain(name, err)}
	}
	ctx, stop := p.withDrain(ctx)
	defer stop()
	recorded := call.Recording.Try(name, call.Server.Path(), body)
	return exchange(ctx, name, call.Server, sink, recorded, func(ctx context.Context) (*http.Response, error) {
		if call.StatusTimeout > 0 {
			var giveUp context.CancelFunc
			ctx, giveUp = context.WithCancel(ctx) // The end of the exchange frees it.
			defer time.AfterFunc(call.StatusTimeout, giveUp).Stop()
		}
		return model.Post(ctx, call.Server.Path(), body, call.Header)
	})
}

// clearToLeave is the only way by which a prompt leaves the box. It records the call, and
// returns the provider's model as it is set up at this moment, and the body without its secrets.
func (p *providerModel) clearToLeave(call *Call, body []byte) (*provider.Model, []byte, error) {
	if _, err := call.Authorize(); err != nil {
		return nil, nil, err
	}
	masked, err := call.Mask(body)
	if err != nil {
		return nil, nil, err
	}
	if err := call.Record(); err != nil {
		return nil, nil, err
	}
	// Recording waits for the disk, and a right may have been revoked meanwhile.
	target, err := call.Authorize()
	if err != nil {
		return nil, nil, err
	}
	if target.External == nil || target.External.Kind() != p.model.Kind() {
		return nil, nil, Unavailable(nil, "provider %q was replaced while the request waited", p.model.Provider())
	}
	return target.External, masked, nil
}

// withDrain returns a context that ends ProviderDrain after the client's does.
func (p *providerModel) withDrain(client context.Context) (context.Context, func()) {
	drain := p.set.options.ProviderDrain
	if drain == 0 {
		return client, func() {}
	}
	ctx, cancel := context.WithCancel(p.set.options.Lifetime)
	detach := context.AfterFunc(client, func() { time.AfterFunc(drain, cancel) })
	return ctx, func() {
		detach()
		cancel()
	}
}

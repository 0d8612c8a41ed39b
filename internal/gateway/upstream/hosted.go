package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/prompt"
)

// hostedModel is a model that engines of ours serve, or one of its adapters.
type hostedModel struct {
	set *Set
	// name is the model's or the adapter's. An adapter shares the queue and the engines of its model.
	name  string
	model *engine.Model
}

func (h *hostedModel) Status() Status {
	status := h.model.Status()
	return Status{State: status.State, Since: status.Since, Window: status.ContextTokens, Vision: h.model.Vision()}
}

func (h *hostedModel) Serving() bool { return h.model.Serving() }

func (h *hostedModel) Revision() string {
	settings, _ := json.Marshal(h.model.Spec()) // A spec is plain data.
	return string(settings)
}

func (h *hostedModel) Terms() Terms { return Terms{Tries: 2, Queue: h.model.Name()} }

func (h *hostedModel) Server(e endpoint.Endpoint, _ *dialect.Request) dialect.Server {
	return e.EngineServer()
}

func (h *hostedModel) Measure(e endpoint.Endpoint, req *dialect.Request, previous prompt.Turn) prompt.Size {
	return e.Measure(req, previous)
}

func (h *hostedModel) Enqueue(caller *access.Caller, bodyBytes int) (Ticket, error) {
	ticket, err := h.set.Queue(h.model.Name()).Enter(caller.Client, bodyBytes)
	if err != nil {
		return nil, Unavailable(err, "too many requests are waiting for model %q", h.name)
	}
	return ticket, nil
}

func (h *hostedModel) Ready(ctx context.Context) (Info, error) {
	info, err := h.model.Ready(ctx)
	if err != nil {
		return Info{}, NotServing(h.name, err)
	}
	if h.name != h.model.Name() {
		var found bool
		info.Profile, found = info.AdapterProfile(h.name)
		if !found {
			message := fmt.Sprintf("the engine of model %q does not have the adapter %q", h.model.Name(), h.name)
			return Info{}, &dialect.Error{Status: http.StatusNotFound, Code: dialect.CodeModelNotFound, Message: message}
		}
	}
	return Info{Profile: info.Profile, Window: info.ContextTokens, Truncates: info.Truncates}, nil
}

// A tokenizer takes about fifty times its text in memory, so it is not shown a prompt that cannot fit.
const (
	mostBytesPerToken = 8
	assumedWindow     = 256 << 10
	maxCountedMedia   = 8 << 20
)

func (h *hostedModel) Count(ctx context.Context, call *Call, size prompt.Size) (Count, error) {
	window := cmp.Or(h.model.Status().ContextTokens, assumedWindow)
	if size.RenderedBytes() > window*mostBytesPerToken || call.Request.MediaBytes > maxCountedMedia {
		return Count{}, ErrNotCounted
	}
	if _, refusal := h.set.quarantine.check(call.Fingerprint, h.Revision); refusal != nil {
		return Count{}, ErrNotCounted
	}
	leave, err := h.set.counting.enter(ctx, call.Caller.Client, h.model.Name())
	if err != nil {
		return Count{}, err
	}
	defer leave()
	body := engineBody(call)
	defer budget.Recycle(body)
	// A tokenizer does not stop for a hang-up, so the count keeps its place until it has ended.
	deadline, _ := ctx.Deadline()
	counting, cancel := context.WithDeadline(h.set.options.Lifetime, deadline)
	defer cancel()
	tokens, err := h.model.CountTokens(counting, body)
	if errors.Is(err, engine.ErrNoTokenizer) {
		return Count{}, ErrNotCounted
	}
	return Count{Tokens: tokens}, err
}

func (h *hostedModel) Send(ctx context.Context, call *Call, sink Sink) Result {
	quarantine := h.set.quarantine
	suspect, refusal := quarantine.check(call.Fingerprint, h.Revision)
	if refusal != nil {
		return Result{Err: refusal}
	}
	loading, cancel := context.WithDeadline(ctx, call.LoadDeadline)
	defer cancel()
	var trial *probation
	if suspect {
		if _, err := h.model.Ready(loading); err != nil {
			return Result{Err: NotServing(h.name, err)}
		}
		trial = quarantine.beginProbation(loading, h.model.Name(), sink)
		defer trial.end()
		// A copy of this request may have been on probation before it.
		if _, refusal := quarantine.check(call.Fingerprint, h.Revision); refusal != nil {
			return Result{Err: refusal}
		}
	}
	lease, err := h.model.Lease(loading, call.Replica)
	if err != nil {
		return Result{Err: NotServing(h.name, err)}
	}
	engineFailed := false
	defer func() { lease.Release(engineFailed) }()
	written, err := h.set.writing.enter(ctx, lease.Replica(), call.Request.SentBytes)
	if err != nil {
		return Result{Err: Explain(h.name, err), Cancelled: true}
	}
	defer written()
	if _, err := call.Authorize(); err != nil {
		return Result{Err: Explain(h.name, err)}
	}

	sent := time.Now()
	result := h.post(ctx, lease, call, sink, written)
	engineFailed = blamesEngine(result)
	switch {
	case result.Err == nil && suspect:
		quarantine.acquit(call.Fingerprint)
	case engineFailed && lease.Crashed(context.WithoutCancel(ctx)):
		refusal := quarantine.noteCrash(call.Fingerprint, h.Revision(), sent, trial)
		result.Err = cmp.Or(refusal, result.Err)
	}
	return result
}

func (h *hostedModel) post(ctx context.Context, lease *engine.Lease, call *Call, sink Sink, written func()) Result {
	if !call.Continues { // This logs once for each conversation.
		if relaxed := call.Request.Relaxed(call.Sending.Grammar); len(relaxed) > 0 {
			h.set.options.Log.Info("left out schema keywords that the engine cannot compile", "model", h.name, "keywords", relaxed)
		}
	}
	body := engineBody(call)
	request := engine.Request{
		Path:      "/v1" + call.Server.Path(),
		Body:      body,
		Streamed:  call.Sending.Stream,
		MaxTokens: call.Sending.MaxTokens * call.Request.Choices,
		HasTools:  len(call.Request.Tools) > 0,
		Written: func() {
			pool.Put(body)
			written()
		},
	}
	recorded := call.Recording.Try(h.name, request.Path, body)
	result := exchange(ctx, h.name, call.Server, sink, recorded, func(ctx context.Context) (*http.Response, error) {
		return lease.Post(ctx, request)
	})
	result.Replica = lease.Replica()
	return result
}

// blamesEngine reports whether a try failed through the engine, and not through the request, the client or us.
func blamesEngine(r Result) bool {
	return r.Err != nil && !r.Cancelled && r.Err.Status >= http.StatusInternalServerError && !errors.Is(r.Err, budget.ErrExhausted)
}

// engineBody writes the request, with the salt that keeps its caller's prefix cache apart, into a buffer from the pool.
func engineBody(call *Call) []byte {
	sending := call.Sending
	// llama.cpp's host cache does not tell adapters apart, so the fields that choose one are in the salt.
	sending.Salt = call.Caller.Salt + sending.Fields
	buffer := pool.Get(call.Request.SentBytes)
	body := call.Server.AppendRequest(buffer[:0], call.Request, sending)
	if sending.Fields == "" {
		return body
	}
	return append(body[:len(body)-1], ","+sending.Fields+"}"...)
}

// Package upstream is where requests are sent: an engine on this box, or a
// provider outside it. All that differs between the two is behind Upstream.
package upstream

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/gateway/stage/media"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/pricing"
)

// Upstream is one model. The methods from Server on are in the order in which an attempt calls them.
type Upstream interface {
	// Status describes the model without waking it.
	Status() Status
	// Serving reports whether Ready would return at once.
	Serving() bool
	// Revision changes whenever the model's settings do.
	Revision() string
	// Terms says what a call to the model entails.
	Terms() Terms

	// Server is the dialect in which the model is sent a request.
	Server(e endpoint.Endpoint, req *dialect.Request) dialect.Server
	// Measure estimates the prompt that the model would get.
	Measure(e endpoint.Endpoint, req *dialect.Request, previous prompt.Turn) prompt.Size
	// Enqueue takes a place in the model's queue.
	Enqueue(caller *access.Caller, bodyBytes int) (Ticket, error)
	// Ready waits for the model to load.
	Ready(ctx context.Context) (Info, error)
	// Abilities says which images and documents a model that is ready can read.
	Abilities(Info) media.Abilities
	// Count asks the model's tokenizer for the length of a call's prompt. It bills nothing and loads nothing.
	// ctx must have a deadline.
	Count(ctx context.Context, call *Call, size prompt.Size) (Count, error)
	// Send makes one try at a call, and gives the answer to the sink.
	Send(ctx context.Context, call *Call, sink Sink) Result
	// Report says how a turn at the model went.
	Report(capacity.Turn)
}

// Status is a model's condition. A provider's model is always ready.
type Status struct {
	State  engine.State
	Since  time.Time
	Window int64 // Window is in tokens, and 0 when it is not known.
	Vision bool
}

// Terms is what a call to a model entails.
type Terms struct {
	// Tries is how often a call that fails before any output is made.
	Tries int
	// Invoiced says that someone bills us for whatever they begin, whether or not a client receives it.
	Invoiced bool
	// Remote says that the prompt leaves the box, and that a refusal may be about our account there.
	Remote bool
	// Provider is the kind of API that a remote model is behind.
	Provider provider.Kind
	// Queue names the queue in which requests wait for the model. It is empty if there is none.
	Queue string
}

// Info describes a model that is ready.
type Info struct {
	Profile dialect.Profile
	// Window is the tokens that a request must be fitted to. It is 0 when that is left to the model.
	Window int64
	// MaxOutput is the greatest output cap that the model takes, or 0 for any.
	MaxOutput int64
	// Truncates says that the model cuts a long prompt and does not say so.
	Truncates bool
}

// Ticket is a request's place in a model's queue, and then its turn. scheduler.Ticket explains its methods.
type Ticket interface {
	Join(scheduler.Request) bool
	Wait(context.Context, scheduler.Request) error
	Arrived() time.Time
	Replica() string
	Number() int64
	FirstToken()
	OthersWait() bool
	Costs() scheduler.Costs
	Yield()
	Leave(scheduler.Usage) time.Duration
}

// Call is one request as it is sent.
type Call struct {
	Caller  *access.Caller
	Header  http.Header // Header is the client's.
	Request *dialect.Request
	Server  dialect.Server
	Sending dialect.Sending
	// Fingerprint identifies the request when a client sends it again.
	Fingerprint uint64
	// Replica is the engine that was picked for the request, if any.
	Replica string
	// Continues says that the model has had an earlier turn of the conversation.
	Continues bool
	// LoadDeadline is when to stop waiting for an engine that is not running.
	LoadDeadline time.Time
	// StatusTimeout is how long a provider has for its status line, or 0 for no limit.
	StatusTimeout time.Duration
	// Recording keeps what is sent and what comes back. It is nil unless the request is being captured.
	Recording *capture.Recording

	// Authorize checks the caller's rights as they are now. It is the last step before a prompt is sent.
	Authorize func() (route.Target, error)
	// Mask returns a body as it may leave the box, without its secrets.
	Mask func(body []byte) ([]byte, error)
	// Record puts the call in the ledger. It is called before a prompt leaves the box.
	Record func() error
}

// Count is a prompt's length by a tokenizer. The model's own count may be greater by Margin.
type Count struct{ Tokens, Margin int64 }

// Sink takes a model's answer.
type Sink interface {
	// Receive reads the body of a 200 up to the answer's end.
	Receive(body io.Reader, streamed bool) error
	// FirstOutput is when the answer's first content came, or zero. It may be called from any goroutine.
	FirstOutput() time.Time
}

// Result is how one try ended.
type Result struct {
	// Err is nil if the sink got the whole answer.
	Err *dialect.Error
	// Sent says that the request went to the model.
	Sent bool
	// Cancelled says that the try was ended by its context.
	Cancelled bool
	// Replica is the engine that had the request.
	Replica string
}

// Options is what upstreams work with.
type Options struct {
	Log       *slog.Logger
	Router    *route.Router
	Providers *provider.Registry
	Book      *pricing.Book
	// Lifetime ends the calls that outlive their clients.
	Lifetime context.Context
	// ProviderDrain is how long a provider's answer is read on after its client hung up, to learn its real usage.
	ProviderDrain time.Duration
	// MaxWait is the longest that a turn should wait for an overloaded model.
	MaxWait time.Duration
}

// Set holds what upstreams remember between requests.
type Set struct {
	options    Options
	queues     sync.Map // queues holds a *scheduler.Queue for each hosted model's name.
	quarantine *quarantine
	counting   countGates
	writing    writeGates
	onTurn     func(capacity.Turn, time.Time)
}

// NewSet returns a set with nothing queued.
func NewSet(options Options) *Set { return &Set{options: options, quarantine: newQuarantine()} }

// For returns the upstream of a routed model.
func (s *Set) For(target route.Target) Upstream {
	if target.External != nil {
		return &providerModel{set: s, model: target.External}
	}
	return &hostedModel{set: s, name: target.Name, model: target.Hosted}
}

// Queue returns a hosted model's queue.
func (s *Set) Queue(model string) *scheduler.Queue {
	queue, ok := s.queues.Load(model)
	if !ok {
		replicas := func() []scheduler.Replica { return s.replicas(model) }
		queue, _ = s.queues.LoadOrStore(model, scheduler.NewQueue(s.options.MaxWait, replicas))
	}
	return queue.(*scheduler.Queue)
}

// Queues yields the hosted models' queues, by the model's name.
func (s *Set) Queues() iter.Seq2[string, *scheduler.Queue] {
	return func(yield func(string, *scheduler.Queue) bool) {
		s.queues.Range(func(model, queue any) bool { return yield(model.(string), queue.(*scheduler.Queue)) })
	}
}

// replicas describes a model's engines to its scheduler. If none serves, it lets
// one request at a time go on, to wait for an engine or to learn why there is none.
func (s *Set) replicas(model string) []scheduler.Replica {
	var replicas []scheduler.Replica
	if target, _ := s.options.Router.Target(model); target.Hosted != nil {
		for _, capacity := range target.Hosted.Capacities() {
			replicas = append(replicas, scheduler.Replica(capacity))
		}
	}
	if len(replicas) == 0 {
		return []scheduler.Replica{{Slots: 1}}
	}
	return replicas
}

package gateway

import (
	"cmp"
	"net/http"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/internal/ops/traces"
	"launchpad/internal/route"
	"launchpad/meter"
)

// Incoming is a request whose sender is known.
type Incoming struct {
	Endpoint endpoint.Endpoint
	Caller   *access.Caller
	// Secret is the caller's key, if it came with one. It is checked again before anything is sent.
	Secret string
	Header http.Header
	// Body becomes the gateway's in Serve and CountTokens, which clear it and reuse its memory.
	Body []byte
	// Memory is the reservation that Body was read into, if any.
	Memory *budget.Reservation
	// Traffic is meter.Production or meter.Demo.
	Traffic string
	// Proposal is the rewrite that the Playground prepared for this request, if any.
	Proposal *optimize.Proposal
	// CapturedFrom names the client whose captured request this is, if it is being tried again.
	CapturedFrom string
	// Arrived is set if the request has waited in an earlier daemon, and is when it came there.
	Arrived time.Time
	// Move has the next daemon answer a request that still waits at a handover. Without it, the request stays.
	Move func(body []byte, arrived time.Time)
}

// request is what is known of one request, whichever model it goes to.
type request struct {
	in       Incoming
	arrived  time.Time
	labels   meter.Labels // labels say who is asking.
	trace    *traces.Request
	mobility mobility

	// stored is nil unless the request is one of the Responses API that is being served.
	stored *storedResponse
	// recording is nil unless the request is being captured.
	recording *capture.Recording

	// prepare fills in these.
	parsed       *dialect.Request // parsed is nil after releaseBody.
	model        string           // model is the name that the client asked for.
	choices      int64
	hasTools     bool
	plan         route.Plan
	optimization *optimization // optimization is nil unless it was asked for.
	routing      *autoDecision // routing is nil unless the plan is automatic.
	search       searchPlan
	fingerprint  uint64
	repeatKey    uint64          // repeatKey is 0 unless repeats are being counted.
	overhead     decimal.Decimal // overhead is what our own model calls for the request have cost.
	repairs      repair.List     // repairs is what was mended whichever model answers. An attempt's own are on its row.

	// The attempts fill in these.
	cacheRun *cache.Run // cacheRun is the run that this request makes for the response cache, if any.
	fitting  fitting    // fitting is how the request is fitted to the latest attempt's model.
	guarding guarding
	current  *attempt        // current is the latest attempt. The request ends as that does.
	tries    []meter.Attempt // tries lists every call to a model, for the receipt.
	// roundBegan is when the answer's latest round began. It is zero during the first.
	roundBegan time.Time
}

func (g *Gateway) newRequest(in Incoming) *request {
	if in.Memory == nil {
		in.Memory = g.Reserve(in.Caller)
	}
	r := &request{in: in, arrived: cmp.Or(in.Arrived, time.Now())}
	r.labels = g.tags.labels(in.Caller, in.Header, r.arrived)
	r.labels[meter.Traffic] = in.Traffic
	return r
}

// statusDeadline is when the client must have been sent a status line. A later round of the answer may wait as long again.
func (r *request) statusDeadline() time.Time {
	return cmp.Or(r.roundBegan, r.arrived).Add(answer.HeaderWait)
}

// canResend reports whether the prompt is still there to be sent, which is until the answer can need no other try or round.
func (r *request) canResend() bool { return r.parsed != nil }

// releaseBody frees the request's prompt, once no model can be sent it again.
func (r *request) releaseBody() {
	budget.Recycle(r.in.Body)
	r.in.Body = nil
	r.parsed = nil
	r.fitting.original = nil
	r.in.Memory.Release()
	r.optimization.releaseBodies()
}

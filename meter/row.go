package meter

import (
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/repair"
	"launchpad/pricing"
)

// Outcome is how a request ended.
type Outcome string

// The outcomes.
const (
	Answered Outcome = "answered"
	// Cancelled means that the client hung up after its turn had come.
	Cancelled Outcome = "cancelled"
	Failed    Outcome = "failed"
	// Refused means that the request never ran: it was turned away, or given up while it waited.
	Refused Outcome = "refused"
)

// Status says how far a row's figures can be trusted.
type Status string

// The statuses.
const (
	// Computed rows have the counts that the engine reported.
	Computed Status = "computed"
	// Estimated rows have our estimate, since the counts never came.
	Estimated Status = "estimated"
	// InFlight rows are of calls that have not ended.
	InFlight Status = "in_flight"
	// Pending rows wait for their model's price.
	Pending Status = "pending"
	// Reconciled rows were Pending, and have been priced since.
	Reconciled Status = "reconciled"
)

// Cache says how the response cache answered a request. It is blank if an engine ran.
type Cache string

// The ways in which a request runs no engine.
const (
	CacheHit Cache = "hit"
	// CacheJoined means that the request shared the run of an identical one.
	CacheJoined Cache = "joined"
)

// Attempt is one try at a request.
type Attempt struct {
	Model, Provider, Replica string
	Outcome                  Outcome
	HTTPStatus               int
	Reason                   string
	Took                     time.Duration
	// Row is the Superseded row of an earlier attempt that was billed, and Cost and List are that row's.
	Row        ID
	Cost, List decimal.Decimal
}

// Counterfactual is what a request would have cost on some model. A nil cost means that the model had no price.
type Counterfactual struct {
	Model string
	Cost  *decimal.Decimal
}

// Row is one request, or an earlier attempt at one that was billed. It holds no prompt and no answer.
type Row struct {
	ID      ID
	Labels  Labels
	Dialect string
	// Requested is the model that the client named.
	Requested string
	Outcome   Outcome
	// HTTPStatus and Reason say why a request was not answered.
	HTTPStatus int
	Reason     string
	Cache      Cache
	// Attempts lists every attempt, on the request's last row.
	Attempts []Attempt
	// Superseded marks an earlier attempt. It counts in tokens and money, but not as a request.
	Superseded bool
	// Part marks a Superseded row that is no waste: a search, or a further model call, that the answer is made of.
	Part bool
	// Own marks a model call of our own that no request followed. It counts only in Overhead, and Reason says what it was for.
	Own bool

	Status Status
	Tokens pricing.Tokens
	// CacheUnreported says that the engine gave no cache-read count, so the whole prompt stands as fresh.
	CacheUnreported bool
	// TokensEstimated says that the counts are our estimate, even when Status is Pending or Reconciled.
	TokensEstimated bool
	// Clamped says that the engine or provider wrote, or reported, more than the request could have
	// used, so the answer was cut at its cap or the row was charged at its bound.
	Clamped bool
	// RawUsage is a provider's usage objects, as a JSON array, to check its bill against.
	RawUsage string
	// Class is the service class that the provider served.
	Class string
	// Unpriced says that the model has no price, so Rates, Cost and List mean nothing.
	Unpriced bool
	// Rates are kept as they were, so that a price change never rewrites the past.
	Rates      pricing.Rates
	Cost, List decimal.Decimal
	// Searches counts the web searches that were billed, at SearchPrice each. Cost and List include them.
	Searches    int64
	SearchPrice decimal.Decimal

	// Estimate is the list price that was expected before sending.
	Estimate                     *decimal.Decimal
	Comparison, Reference, Floor Counterfactual
	// Removed is the prompt tokens that optimization took out.
	Removed int64
	// Compression is what the removed tokens would have cost on the reference model.
	Compression decimal.Decimal
	// Overhead is the cost of our own model calls for the request.
	Overhead decimal.Decimal

	Optimization *Optimization // Optimization is nil unless it was asked for.
	Routing      *Routing      // Routing is nil unless automatic routing decided.
	Repeat       bool          // Repeat says that the response cache would have answered, had it been on.

	// Repairs lists what was mended in the request and in its answer.
	Repairs repair.List
	// Secrets lists what the guard found in what was about to leave the box.
	Secrets []Secret
	// Dropped has the notices of what the model was not sent. See SetDropped.
	Dropped []string

	Sender Sender
	Turn   Turn
	Trace  TraceID // Trace is zero unless the request's spans were exported.

	LoweredCap               int64         // LoweredCap is the output cap, if a limit lowered it.
	Queued, FirstToken, Took time.Duration // Each of these counts from the request's arrival.
	// EngineTime is the request's share of its engine's time, by the model's learned costs. It is 0 until those are known.
	EngineTime time.Duration

	// Void is nil unless an administrator voided the row, whose tokens and amounts are then 0.
	Void *Void
}

// maxRowTokens is more of one kind of token than any request uses. It keeps a wild count from overflowing the rollups.
const maxRowTokens = 1 << 32

// Bill is Price at the tier of the model's price that the prompt and r.Class fall in.
// If the model has no price, the row is Pending.
func (r *Row) Bill(price pricing.Price, tokens pricing.Tokens, status Status) {
	r.Rates = price.At(tokens.Prompt(), r.Class)
	r.Unpriced = !price.Priced()
	r.Price(tokens, status)
}

// Price records the tokens used, and what they cost at the row's rates. If
// r.Cache is set, the whole prompt is cache reads and both prices are 0.
func (r *Row) Price(tokens pricing.Tokens, status Status) {
	if bounded := tokens.Clamp(0, maxRowTokens); bounded != tokens {
		tokens = bounded
		r.Clamped = true
	}
	r.Tokens = tokens
	r.Status = status
	r.TokensEstimated = status == Estimated
	r.Labels[PromptSize] = sizeClass(tokens.Prompt())
	r.Cost = decimal.Zero
	r.List = decimal.Zero
	switch {
	case r.Cache != "":
		r.Tokens = pricing.Tokens{CacheRead: tokens.Prompt(), Output: tokens.Output}
		r.Unpriced = false
		r.CacheUnreported = false
		r.Estimate = nil
	case r.Unpriced || status == Pending:
		r.Unpriced = true
		r.Status = Pending
	default:
		r.Cost = r.withSearchFees(r.Rates.Cost(tokens))
		r.List = r.withSearchFees(r.Rates.List(tokens))
	}
}

// SearchModel stands in the place of a model on the row of a web search. No model can have this name.
const SearchModel = "web search"

func (r *Row) withSearchFees(amount decimal.Decimal) decimal.Decimal {
	if r.Searches == 0 {
		return amount
	}
	return amount.Add(r.SearchPrice.Mul(decimal.NewFromInt(r.Searches)))
}

package meter

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/pricing"
)

// ID identifies a request. It starts with the admission time, so ids sort by it.
type ID [12]byte

// NewID returns an id for a request admitted at t.
func NewID(t time.Time) ID {
	id := firstID(t)
	binary.BigEndian.PutUint32(id[8:], rand.Uint32())
	return id
}

// firstID is the least id at t.
func firstID(t time.Time) (id ID) {
	binary.BigEndian.PutUint64(id[:], uint64(t.UnixNano()))
	return id
}

// Time is when the request was admitted, which decides the windows it counts in.
func (id ID) Time() time.Time { return time.Unix(0, int64(binary.BigEndian.Uint64(id[:]))) }

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Outcome is how a request ended.
type Outcome string

// The outcomes.
const (
	Answered  Outcome = "answered"
	Cancelled Outcome = "cancelled" // the client hung up after its turn had come
	Failed    Outcome = "failed"
	Refused   Outcome = "refused" // it never ran: turned away, or given up while it waited
)

// Status says how far a row's figures can be trusted.
type Status string

// The statuses.
const (
	Computed   Status = "computed"   // from the counts that the engine reported
	Estimated  Status = "estimated"  // the counts never came
	InFlight   Status = "in_flight"  // a paid call that has not ended
	Pending    Status = "pending"    // the model has no price yet
	Reconciled Status = "reconciled" // priced later
)

// Cache says how the response cache answered a request. It is blank if an engine ran.
type Cache string

// The ways in which a request runs no engine.
const (
	CacheHit    Cache = "hit"
	CacheJoined Cache = "joined" // it shared the run of an identical request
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
	ID        ID
	Labels    Labels
	Dialect   string
	Requested string // the model that the client named
	Outcome   Outcome
	// HTTPStatus and Reason say why a request was not answered.
	HTTPStatus int
	Reason     string
	Cache      Cache
	// Attempts lists every attempt, on the request's last row.
	Attempts []Attempt
	// Superseded marks an earlier attempt. It counts in tokens and money, but not as a request.
	Superseded bool

	Status Status
	Tokens pricing.Tokens
	// CacheUnreported says that the engine gave no cache-read count, so the whole prompt stands as fresh.
	CacheUnreported bool
	// TokensEstimated outlasts the status, which a missing price takes over.
	TokensEstimated bool
	Class           string        // the service class that the provider served
	Unpriced        bool          // the model has no price, so Rates, Cost and List mean nothing
	Rates           pricing.Rates // as they were, so that a price change never rewrites the past
	Cost, List      decimal.Decimal

	Estimate                     *decimal.Decimal // the list price expected before sending
	Comparison, Reference, Floor Counterfactual
	Removed                      int64           // prompt tokens that optimization took out
	Compression                  decimal.Decimal // what those would have cost on the reference
	Overhead                     decimal.Decimal // our own model calls for the request

	LoweredCap               int64         // the output cap, if a limit lowered it
	Queued, FirstToken, Took time.Duration // each counts from arrival
}

// Bill is Price at the tier of the model's price that the prompt and r.Class fall in.
// If the model has no price, the row is Pending.
func (r *Row) Bill(price pricing.Price, tokens pricing.Tokens, status Status) {
	r.Rates, r.Unpriced = price.At(tokens.Prompt(), r.Class), !price.Priced()
	r.Price(tokens, status)
}

// Price records the tokens used, and what they cost at the row's rates. If
// r.Cache is set, the whole prompt is cache reads and both prices are 0.
func (r *Row) Price(tokens pricing.Tokens, status Status) {
	r.Tokens, r.Status, r.TokensEstimated = tokens, status, status == Estimated
	r.Labels[PromptSize] = sizeClass(tokens.Prompt())
	r.Cost, r.List = decimal.Zero, decimal.Zero
	switch {
	case r.Cache != "":
		r.Tokens = pricing.Tokens{CacheRead: tokens.Prompt(), Output: tokens.Output}
		r.Unpriced, r.CacheUnreported, r.Estimate = false, false, nil
	case r.Unpriced || status == Pending:
		r.Unpriced, r.Status = true, Pending
	default:
		r.Cost, r.List = r.Rates.Cost(tokens), r.Rates.List(tokens)
	}
}

// Totals sums rows. The field numbers are part of the store's format.
type Totals struct {
	Requests int64 `json:"requests" cbor:"5,keyasint,omitempty"` // leaves refusals out
	pricing.Tokens
	Cost decimal.Decimal `json:"estimated_cost" cbor:"6,keyasint"`
	List decimal.Decimal `json:"list_price" cbor:"7,keyasint"`

	Refused         int64 `json:"refused_requests,omitempty" cbor:"8,keyasint,omitempty"`
	Failed          int64 `json:"failed_requests,omitempty" cbor:"9,keyasint,omitempty"`
	Cancelled       int64 `json:"cancelled_requests,omitempty" cbor:"10,keyasint,omitempty"`
	Estimated       int64 `json:"estimated_requests,omitempty" cbor:"11,keyasint,omitempty"`
	CacheUnreported int64 `json:"cache_unreported_requests,omitempty" cbor:"12,keyasint,omitempty"`
}

// Totals is what the row adds to a sum.
func (r *Row) Totals() Totals {
	if r.Outcome == Refused {
		return Totals{Refused: 1}
	}
	return Totals{
		Requests: one(!r.Superseded), Tokens: r.Tokens, Cost: r.Cost, List: r.List,
		Failed:          one(r.Outcome == Failed),
		Cancelled:       one(r.Outcome == Cancelled),
		Estimated:       one(r.Status == Estimated),
		CacheUnreported: one(r.CacheUnreported),
	}
}

func one(counts bool) int64 {
	if counts {
		return 1
	}
	return 0
}

// Add adds u to t.
func (t *Totals) Add(u *Totals) {
	t.Requests += u.Requests
	t.Tokens = t.Tokens.Add(u.Tokens)
	t.Cost = t.Cost.Add(u.Cost)
	t.List = t.List.Add(u.List)
	t.Refused += u.Refused
	t.Failed += u.Failed
	t.Cancelled += u.Cancelled
	t.Estimated += u.Estimated
	t.CacheUnreported += u.CacheUnreported
}

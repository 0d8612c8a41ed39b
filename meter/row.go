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
	Computed  Status = "computed"  // from the counts that the engine reported
	Estimated Status = "estimated" // the counts never came
)

// Row is one request. It holds no prompt and no answer. The field numbers are
// part of the store's format.
type Row struct {
	ID      ID      `cbor:"-"`
	Labels  Labels  `cbor:"1,keyasint"`
	Dialect string  `cbor:"2,keyasint,omitempty"`
	Outcome Outcome `cbor:"3,keyasint"`
	// HTTPStatus and Reason say why a request was not answered.
	HTTPStatus int    `cbor:"4,keyasint,omitempty"`
	Reason     string `cbor:"5,keyasint,omitempty"`

	Status Status         `cbor:"6,keyasint,omitempty"`
	Tokens pricing.Tokens `cbor:"7,keyasint"`
	// CacheUnreported says that the engine gave no cache-read count, so the whole prompt stands as fresh.
	CacheUnreported bool            `cbor:"8,keyasint,omitempty"`
	Rates           pricing.Rates   `cbor:"9,keyasint"` // as they were, so that a price change never rewrites the past
	Cost            decimal.Decimal `cbor:"10,keyasint"`
	List            decimal.Decimal `cbor:"11,keyasint"`

	LoweredCap int64         `cbor:"12,keyasint,omitempty"` // the output cap, if a limit lowered it
	Attempts   int           `cbor:"13,keyasint,omitempty"`
	Queued     time.Duration `cbor:"14,keyasint,omitempty"` // each duration counts from arrival
	FirstToken time.Duration `cbor:"15,keyasint,omitempty"`
	Took       time.Duration `cbor:"16,keyasint,omitempty"`
}

// Price records the tokens used, and what they cost at the row's rates.
func (r *Row) Price(tokens pricing.Tokens, status Status) {
	r.Tokens, r.Status = tokens, status
	r.Cost, r.List = r.Rates.Cost(tokens), r.Rates.List(tokens)
	r.Labels[PromptSize] = sizeClass(tokens.Prompt())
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
		Requests: 1, Tokens: r.Tokens, Cost: r.Cost, List: r.List,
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

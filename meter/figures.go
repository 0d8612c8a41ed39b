package meter

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"

	"launchpad/pricing"
)

// Totals is the usage of some rows.
type Totals struct {
	// Requests leaves refusals out.
	Requests int64 `json:"requests"`
	pricing.Tokens
	Cost decimal.Decimal `json:"estimated_cost"`
	List decimal.Decimal `json:"list_price"`

	Refused         int64 `json:"refused_requests,omitempty"`
	Failed          int64 `json:"failed_requests,omitempty"`
	Cancelled       int64 `json:"cancelled_requests,omitempty"`
	Estimated       int64 `json:"estimated_requests,omitempty"`
	CacheUnreported int64 `json:"cache_unreported_requests,omitempty"`
	CacheHits       int64 `json:"response_cache_hits,omitempty"`
	Retried         int64 `json:"retried_requests,omitempty"`
	Pending         int64 `json:"pending_requests,omitempty" doc:"Rows that wait for a price. While there are any, the money is partial."`
	Voided          int64 `json:"void_requests,omitempty" doc:"Rows that an administrator voided. Their tokens and money are left out."`

	EngineTime EngineTime `json:"-"`
}

// Totals is what the row adds to a sum.
func (r *Row) Totals() Totals {
	var s sums
	r.shareTotals(&s)
	return s.totals()
}

func (s *sums) tokens() pricing.Tokens {
	return pricing.Tokens{Fresh: s.n[fresh], CacheRead: s.n[cacheRead], CacheWrite: s.n[cacheWrite], CacheWrite1h: s.n[cacheWrite1h], Output: s.n[output]}
}

func (s *sums) totals() Totals {
	return Totals{
		Requests: s.n[requests], Tokens: s.tokens(), Cost: s.money(cost), List: s.money(list),
		Refused: s.n[refused], Failed: s.n[failed], Cancelled: s.n[cancelled], Estimated: s.n[estimated],
		CacheUnreported: s.n[cacheUnreported], CacheHits: s.n[cacheHits], Retried: s.n[retried], Pending: s.n[pending],
		Voided: s.n[voided], EngineTime: EngineTime{Micros: s.n[engineMicros], Work: s.n[engineTimedWork]},
	}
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
	t.CacheHits += u.CacheHits
	t.Retried += u.Retried
	t.Pending += u.Pending
	t.Voided += u.Voided
	t.EngineTime = t.EngineTime.Add(u.EngineTime)
}

// Analysis is what can be said of some rows beyond their totals.
type Analysis struct {
	Discount   decimal.Decimal `json:"prompt_cache_discount" doc:"List price less estimated cost. It is never counted as savings."`
	Savings    Savings         `json:"savings"`
	Accuracy   Accuracy        `json:"accuracy"`
	Unrealized Unrealized      `json:"unrealized" doc:"What mechanisms that were not on would have saved. It is never added to savings."`
	Latency    Latency         `json:"mean_latency" doc:"Of the requests that an engine answered."`
}

func (s *sums) analysis() Analysis {
	return Analysis{s.money(list).Sub(s.money(cost)), s.savings(), s.accuracy(), s.unrealized(), s.latency()}
}

// Savings has both kinds, which answer different questions and are never added. A nil amount is unknown.
type Savings struct {
	OnBox        *decimal.Decimal `json:"on_box"`
	OnBoxMissing string           `json:"on_box_missing,omitempty" doc:"Why on_box is null."`

	Reference     *decimal.Decimal `json:"reference_cost"`
	Compression   *decimal.Decimal `json:"compression"`
	ResponseCache *decimal.Decimal `json:"response_cache"`
	Routing       *decimal.Decimal `json:"routing"`
	Gross         *decimal.Decimal `json:"gross"`
	Overhead      decimal.Decimal  `json:"overhead"`
	Net           *decimal.Decimal `json:"net"`
	Missing       string           `json:"missing,omitempty" doc:"Why the optimization savings are null."`

	Floor    decimal.Decimal `json:"floor"`
	Headroom decimal.Decimal `json:"headroom"`
	Partial  bool            `json:"partial,omitempty" doc:"Some requests are left out, because a model has no price."`
	// OnBoxPartial and OptimizationPartial are set only beside a figure that is known.
	OnBoxPartial        string `json:"on_box_partial,omitempty" doc:"Which requests on_box leaves out, besides those that wait for their own price."`
	OptimizationPartial string `json:"optimization_partial,omitempty" doc:"The same for the optimization savings."`
}

func (s *sums) savings() Savings {
	v := Savings{Overhead: s.money(overhead), Floor: s.money(floor), Headroom: s.money(headroom)}
	// A figure is unknown only if no request has it. Otherwise it is the sum over those that do.
	if s.n[noComparison] > 0 && (s.n[noComparison] >= s.n[requests] || s.money(onBox).IsZero()) {
		v.OnBoxMissing = unpriced("comparison", s.n[noComparison])
	} else {
		v.OnBoxPartial = unpriced("comparison", s.n[noComparison])
		v.OnBox = new(s.money(onBox))
	}
	if s.n[noReference] > 0 && s.n[noReference] >= s.n[requests] {
		v.Missing = unpriced("reference", s.n[noReference])
	} else {
		v.OptimizationPartial = unpriced("reference", s.n[noReference])
		v.Reference = new(s.money(reference))
		v.Compression = new(s.money(compression))
		v.ResponseCache = new(s.money(replayed))
		v.Gross = new(v.Reference.Sub(s.money(list)))
		v.Routing = new(v.Gross.Sub(*v.Compression).Sub(*v.ResponseCache))
		v.Net = new(v.Gross.Sub(v.Overhead))
	}
	v.Partial = s.n[pending] > 0 || v.OnBoxPartial != "" || v.OptimizationPartial != ""
	return v
}

func unpriced(baseline string, rows int64) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprintf("the %s model of %s has no price", baseline, english.Plural(int(rows), "request", ""))
}

// Accuracy sets the estimates made before sending against the list prices that came of them.
type Accuracy struct {
	With     int64           `json:"with_estimate"`
	Without  int64           `json:"without_estimate"`
	Estimate decimal.Decimal `json:"estimate"`
	Delta    decimal.Decimal `json:"delta" doc:"List price less estimate, over the requests that have one."`
	Error    *float64        `json:"mean_absolute_percentage_error" doc:"In percent of the list price. Null if no request has both."`
}

func (s *sums) accuracy() Accuracy {
	a := Accuracy{With: s.n[withEstimate], Without: s.n[requests] - s.n[withEstimate], Estimate: s.money(estimate), Delta: s.money(delta)}
	if s.n[scored] > 0 {
		a.Error = new(math.Round(float64(s.n[errorPPM])/float64(s.n[scored])) / 1e4)
	}
	return a
}

// Latency is times from a request's arrival, in milliseconds.
type Latency struct {
	Queued     float64 `json:"queued_ms"`
	FirstToken float64 `json:"first_token_ms"`
	Took       float64 `json:"took_ms"`
}

func (s *sums) latency() Latency {
	mean := func(t term) float64 { return float64(s.n[t]/max(s.n[timed], 1)) / 1e3 }
	return Latency{mean(queuedMicros), mean(firstTokenMicros), mean(tookMicros)}
}

package meter

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/repair"
	"launchpad/internal/store"
	"launchpad/pricing"
)

// Receipt is all that is known of one request. Its tokens and figures are the sum of its billed attempts.
type Receipt struct {
	ID         string            `json:"id"`
	Time       time.Time         `json:"time" doc:"When it was admitted."`
	Labels     map[string]string `json:"labels" doc:"Its value on each dimension that it has one on."`
	Dialect    string            `json:"dialect,omitempty"`
	Requested  string            `json:"requested_model,omitempty"`
	Outcome    Outcome           `json:"outcome,omitempty" doc:"answered, cancelled, failed or refused. Left out while it is in flight."`
	HTTPStatus int               `json:"http_status,omitempty"`
	Reason     string            `json:"reason,omitempty"`
	Cache      Cache             `json:"response_cache,omitempty" doc:"hit or joined, if no engine ran."`
	Superseded bool              `json:"superseded,omitempty" doc:"This is an earlier attempt, which a later request's receipt includes."`
	Own        bool              `json:"overhead_only,omitempty" doc:"This is no request but a model call of Launchpad's own, for the reason given."`
	Attempts   []AttemptReceipt  `json:"attempts"`
	Routing    *Routing          `json:"routing,omitempty" doc:"How automatic routing decided, if it did."`
	Repairs    []Repair          `json:"repairs" doc:"What Launchpad mended in the request and in its answer."`
	Dropped    []string          `json:"dropped,omitempty" doc:"What the model was not sent, as in the X-Launchpad-Notice header."`
	Sender     Sender            `json:"sender,omitzero" required:"false" doc:"The agent or other program that sent it."`
	Turn       *Turn             `json:"turn,omitempty" doc:"Its place in the conversation that its labels name."`
	TraceID    string            `json:"trace_id,omitempty" doc:"Its OpenTelemetry trace, if one was exported."`
	Secrets    []Secret          `json:"secrets,omitempty" doc:"What the guard found in what was about to leave the appliance."`
	Latency
	LoweredCap int64 `json:"lowered_max_tokens,omitempty" doc:"The output cap, if a limit lowered it."`

	Status Status `json:"status,omitempty" doc:"computed, estimated, in_flight, pending or reconciled. Left out if nothing was used."`
	pricing.Tokens
	ContextTokens   int64           `json:"context_tokens,omitempty" doc:"The prompt of its last attempt."`
	TokensEstimated bool            `json:"tokens_estimated,omitempty"`
	CacheUnreported bool            `json:"cache_unreported,omitempty" doc:"The engine gave no cache-read count, so the whole prompt stands as fresh."`
	Clamped         bool            `json:"clamped,omitempty" doc:"The engine or provider wrote, or reported, more than the request could have used, so the answer was cut at its cap or charged at its bound."`
	Void            *Void           `json:"void,omitempty" doc:"Set if an administrator voided the row. It has the tokens and amounts that no longer count."`
	Removed         int64           `json:"removed_tokens,omitempty"`
	Class           string          `json:"service_class,omitempty"`
	RawUsage        string          `json:"raw_usage,omitempty" doc:"A provider's first and last usage objects, as JSON text."`
	Rates           *pricing.Rates  `json:"rates,omitempty" doc:"Of the last attempt."`
	Searches        int64           `json:"web_searches,omitempty" doc:"The web searches that were billed."`
	SearchFees      decimal.Decimal `json:"web_search_fees,omitzero" required:"false" doc:"What they add to the estimated cost, beside its lines."`
	Lines           []Line          `json:"lines" doc:"What the estimated cost is made of."`

	Optimization *OptimizationReceipt `json:"prompt_optimization,omitempty"`

	ComparisonModel string `json:"comparison_model,omitempty"`
	ReferenceModel  string `json:"reference_model,omitempty"`
	FloorModel      string `json:"floor_model,omitempty"`
	Figures
	Missing map[string]string `json:"missing" doc:"The cause of each figure that is null, by its name."`
}

// AttemptReceipt is one try at a request.
type AttemptReceipt struct {
	Model      string          `json:"model"`
	Provider   string          `json:"provider,omitempty"`
	Replica    string          `json:"replica,omitempty"`
	Outcome    Outcome         `json:"outcome,omitempty"`
	HTTPStatus int             `json:"http_status,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Took       float64         `json:"took_ms"`
	Row        string          `json:"row,omitempty" doc:"The id of its own row, if it is an earlier attempt that was billed."`
	Cost       decimal.Decimal `json:"estimated_cost"`
	List       decimal.Decimal `json:"list_price"`
}

// Line is one kind of token at one model's rate.
type Line struct {
	Model  string          `json:"model"`
	Kind   string          `json:"kind" doc:"fresh input, cache reads, cache writes, one-hour cache writes or output."`
	Tokens int64           `json:"tokens"`
	Rate   decimal.Decimal `json:"rate_per_million"`
	Amount decimal.Decimal `json:"amount"`
}

// Receipt returns a request's receipt.
func (l *Ledger) Receipt(id ID) (receipt Receipt, err error) {
	err = l.view(func(tx *store.Tx) error {
		row, err := storedRow(tx, id)
		if err != nil {
			return err
		}
		if row == nil {
			return noRow(tx, id)
		}
		receipt, err = receiptIn(tx, row)
		return err
	})
	return receipt, err
}

func noRow(tx *store.Tx, id ID) error {
	if kept, _ := retention(tx); id.Time().Before(kept.ExpiredBefore) {
		return problem.NotFound("request %s has expired: rows are kept for %d days", id, kept.Days)
	}
	return problem.NotFound("there is no request %s; it may still be running, or be one of a flood of refusals", id)
}

// Receipts returns up to limit of the filter's receipts, newest first, starting
// below before unless that is zero. An earlier attempt that was billed is listed
// too, as Superseded. next is the before of the following page, or zero at the end.
func (l *Ledger) Receipts(f Filter, kind Kind, before ID, limit int) (receipts []Receipt, next ID, err error) {
	var rows []*Row
	for row, err := range l.Find(f, kind, before) {
		if err != nil {
			return nil, next, err
		}
		rows = append(rows, row)
		if len(rows) > limit {
			break
		}
	}
	receipts = []Receipt{}
	err = l.view(func(tx *store.Tx) error {
		running, err := inFlight(tx)
		if err != nil {
			return err
		}
		for _, row := range running {
			if kind == "" && f.matches(row) && (before == ID{} || row.ID.less(before)) {
				rows = append(rows, row)
			}
		}
		slices.SortFunc(rows, func(a, b *Row) int { return slices.Compare(b.ID[:], a.ID[:]) })
		if len(rows) > limit {
			rows = rows[:limit]
			next = rows[limit-1].ID
		}
		for _, row := range rows {
			receipt, err := receiptIn(tx, row)
			if err != nil {
				return err
			}
			receipts = append(receipts, receipt)
		}
		return nil
	})
	return receipts, next, err
}

func receiptIn(tx *store.Tx, last *Row) (Receipt, error) {
	var earlier []*Row
	for a := range last.earlier {
		row, err := storedRow(tx, a.Row)
		if err != nil {
			return Receipt{}, fmt.Errorf("read an earlier attempt: %w", err)
		}
		if row == nil { // The earlier row has expired already.
			row = &Row{Superseded: true, Cost: a.Cost, List: a.List, Labels: Labels{Model: a.Model, Place: External}}
		}
		earlier = append(earlier, row)
	}
	return last.Receipt(earlier...), nil
}

// Receipt is the row's receipt, given the rows of its earlier attempts.
func (r *Row) Receipt(earlier ...*Row) Receipt {
	c := Receipt{
		ID: r.ID.String(), Time: r.ID.Time().UTC(), Labels: map[string]string{}, Dialect: r.Dialect, Requested: r.Requested,
		Outcome: r.Outcome, HTTPStatus: r.HTTPStatus, Reason: r.Reason, Cache: r.Cache, Superseded: r.Superseded, Own: r.Own,
		Attempts: r.attemptReceipts(), Routing: r.Routing, Latency: r.Latency(), LoweredCap: r.LoweredCap,
		Status: r.Status, TokensEstimated: r.TokensEstimated, CacheUnreported: r.CacheUnreported, Removed: r.Removed, Class: r.Class, RawUsage: r.RawUsage,
		ComparisonModel: r.Comparison.Model, ReferenceModel: r.Reference.Model, FloorModel: r.Floor.Model, Lines: []Line{},
		Void: r.Void, Secrets: r.Secrets, Repairs: []Repair{},
		Dropped: r.Dropped, Sender: r.Sender, TraceID: r.Trace.String(), ContextTokens: r.Tokens.Prompt(),
	}
	if r.Labels[Conversation] != "" {
		c.Turn = new(r.Turn)
	}
	for d, value := range r.Labels {
		if value != "" {
			c.Labels[Dimension(d).String()] = value
		}
	}
	if r.HasRates() {
		c.Rates = &r.Rates
	}
	var repairs repair.List
	for _, row := range append(slices.Clip(earlier), r) {
		repairs.Add(row.Repairs...)
		c.Tokens = row.Tokens.Add(c.Tokens)
		c.Clamped = c.Clamped || row.Clamped
		c.Lines = append(c.Lines, row.lines()...)
		if row.used() {
			c.Searches += row.Searches
			c.SearchFees = row.withSearchFees(c.SearchFees)
		}
	}
	for _, kind := range repairs {
		c.Repairs = append(c.Repairs, describeRepair(kind))
	}
	c.Optimization = r.optimizationReceipt()
	c.Figures, c.Missing = r.figures(earlier)
	return c
}

// HasRates reports whether the row was charged at its Rates.
func (r *Row) HasRates() bool { return r.Tokens != pricing.Tokens{} && !r.Unpriced && r.Cache == "" }

// Latency is the row's times.
func (r *Row) Latency() Latency {
	return Latency{millis(r.Queued), millis(r.FirstToken), millis(r.Took)}
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1e3 }

func (r *Row) attemptReceipts() []AttemptReceipt {
	all := make([]AttemptReceipt, len(r.Attempts))
	own := -1 // own is the attempt that the row itself was billed for.
	for i, a := range r.Attempts {
		all[i] = AttemptReceipt{a.Model, a.Provider, a.Replica, a.Outcome, a.HTTPStatus, a.Reason, millis(a.Took), "", a.Cost, a.List}
		if a.Row != (ID{}) && a.Row != r.ID {
			all[i].Row = a.Row.String()
		} else if a.Model == r.Labels[Model] || i == len(all)-1 && own < 0 {
			own = i
		}
	}
	if own >= 0 {
		all[own].Cost = r.Cost
		all[own].List = r.List
	}
	return all
}

func (r *Row) lines() (lines []Line) {
	rates := r.Rates.ByKind()
	for kind, count := range r.Tokens.ByKind() {
		if count != 0 && r.HasRates() {
			lines = append(lines, Line{r.Labels[Model], pricing.Kind(kind).String(), count, rates[kind], pricing.Charge(count, rates[kind])})
		}
	}
	return lines
}

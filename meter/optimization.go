package meter

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// OptimizationOutcome is what came of asking for a shorter prompt. Only with Optimized is one selected.
type OptimizationOutcome string

// The outcomes.
const (
	Optimized OptimizationOutcome = "optimized"
	// Unchanged means that the rules found nothing to remove.
	Unchanged OptimizationOutcome = "unchanged"
	// Skipped means that the request has tools.
	Skipped OptimizationOutcome = "skipped"
	// RewriteDeclined means that the user ran the original.
	RewriteDeclined OptimizationOutcome = "declined"
	// RewriteRejected means that the rewrite failed the checks.
	RewriteRejected OptimizationOutcome = "rejected"
	// RewriteFailed means that the model gave no rewrite.
	RewriteFailed OptimizationOutcome = "failed"
	// RewriteUnhelpful means that the rewrite was not shorter.
	RewriteUnhelpful OptimizationOutcome = "unhelpful"
)

// Optimization is what prompt optimization did to a request: counts and keyed hashes, never text.
type Optimization struct {
	Outcome        OptimizationOutcome `json:"outcome" enum:"optimized,unchanged,skipped,declined,rejected,failed,unhelpful"`
	Rules          []string            `json:"rules,omitempty" doc:"The structural rules that changed it."`
	OriginalHash   string              `json:"original_hash" doc:"Of the system's and the user's texts, keyed for this box and client."`
	SelectedHash   string              `json:"selected_hash"`
	OriginalTokens int64               `json:"original_tokens,omitempty" doc:"By the model's tokenizer. If it could not count, removed_tokens is a floor: the words that went."`
	SelectedTokens int64               `json:"selected_tokens,omitempty"`
	Took           time.Duration       `json:"-"`
	Rewrite        *Rewrite            `json:"rewrite,omitempty" doc:"The proposal that was prepared for it, if any."`
}

// Rewrite is the work behind a proposal.
type Rewrite struct {
	Model  string          `json:"model"`
	Level  string          `json:"level"`
	Calls  int64           `json:"calls"`
	Cost   decimal.Decimal `json:"cost" doc:"Recorded as overhead when it was spent, in a row for each call. It is in no request's overhead."`
	Millis int64           `json:"took_ms"`
}

// OptimizationReceipt tells the prompt that was selected from the one that was sent.
type OptimizationReceipt struct {
	Optimization
	Selected string  `json:"selected" enum:"original,optimized"`
	Sent     string  `json:"sent" enum:"original,optimized,none" doc:"none if the response cache answered, or no model had the request."`
	Millis   float64 `json:"took_ms" doc:"What the rules took."`
}

func (r *Row) optimizationReceipt() *OptimizationReceipt {
	if r.Optimization == nil {
		return nil
	}
	o := &OptimizationReceipt{*r.Optimization, "original", "none", millis(r.Optimization.Took)}
	if o.Outcome == Optimized {
		o.Selected = "optimized"
	}
	if r.Status == InFlight || r.HasRates() || slices.ContainsFunc(r.Attempts, func(a Attempt) bool { return a.Took > 0 }) {
		o.Sent = o.Selected
	}
	return o
}

func (o *Optimization) code(c *coder) {
	text(c, &o.Outcome)
	rules := len(o.Rules)
	number(c, &rules)
	if c.reading && rules > 0 {
		o.Rules = make([]string, min(rules, len(c.data)))
	}
	for i := range o.Rules {
		text(c, &o.Rules[i])
	}
	text(c, &o.OriginalHash)
	text(c, &o.SelectedHash)
	number(c, &o.OriginalTokens)
	number(c, &o.SelectedTokens)
	number(c, &o.Took)
	section(c, &o.Rewrite, (*Rewrite).code)
}

func (r *Rewrite) code(c *coder) {
	text(c, &r.Model)
	text(c, &r.Level)
	number(c, &r.Calls)
	c.money(&r.Cost)
	number(c, &r.Millis)
}

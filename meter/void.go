package meter

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/pricing"
)

const (
	// MaxVoidReason is the most characters that the reason for voiding a row can have.
	MaxVoidReason = 500
	// longestRequest bounds the time between the rows of one request's attempts.
	longestRequest = 24 * time.Hour
)

// Void says who voided a row and why, and keeps what the row had counted.
type Void struct {
	By     string    `json:"by"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
	pricing.Tokens
	Cost     decimal.Decimal `json:"estimated_cost"`
	List     decimal.Decimal `json:"list_price"`
	Overhead decimal.Decimal `json:"overhead"`
}

// Void takes a row's tokens and money out of every sum, for good. The row stays,
// marked, and still counts as a request. audit runs in the same transaction, with
// the voided row. Quota counters must be counted again afterwards.
func (l *Ledger) Void(id ID, by, reason string, now time.Time, audit func(*store.Tx, *Row) error) error {
	reason, err := cleanVoidReason(reason)
	if err != nil {
		return err
	}
	lastAttempt, err := l.lastAttemptOf(id)
	if err != nil {
		return fmt.Errorf("void request %s: %w", id, err)
	}
	return l.update(func(w *ledgerTx) error {
		row, err := voidableRow(w.tx, id)
		if err != nil {
			return err
		}
		row.void(by, reason, now)
		if err := w.replace(row); err != nil {
			return err
		}
		if err := forgetAttemptCost(w, lastAttempt, id); err != nil {
			return err
		}
		return audit(w.tx, row)
	})
}

func cleanVoidReason(typed string) (string, error) {
	reason := strings.Join(strings.Fields(typed), " ")
	switch {
	case reason == "":
		return "", problem.Invalid("reason", "is required: say why the request should not count")
	case utf8.RuneCountInString(reason) > MaxVoidReason:
		return "", problem.Invalid("reason", "must be at most %d characters", MaxVoidReason)
	case !utf8.ValidString(reason), strings.ContainsFunc(reason, unicode.IsControl):
		return "", problem.Invalid("reason", "must be plain text")
	}
	return reason, nil
}

func voidableRow(tx *store.Tx, id ID) (*Row, error) {
	row, err := storedRow(tx, id)
	switch {
	case err != nil:
		return nil, err
	case row == nil:
		return nil, noRow(tx, id)
	case row.Status == InFlight:
		return nil, problem.Conflict("", "request %s is still running; void it once it has ended", id)
	case row.Void != nil:
		return nil, problem.Conflict("", "request %s is already void: %s voided it on %s", id, row.Void.By, row.Void.Time.Format(time.DateOnly))
	}
	return row, nil
}

// void moves the row's tokens and charges into its Void, and drops the figures that were worked out from them.
func (r *Row) void(by, reason string, now time.Time) {
	r.Void = &Void{By: by, Time: now.UTC(), Reason: reason, Tokens: r.Tokens, Cost: r.Cost, List: r.List, Overhead: r.Overhead}
	r.Tokens = pricing.Tokens{}
	r.Cost = decimal.Zero
	r.List = decimal.Zero
	r.Overhead = decimal.Zero
	r.Removed = 0
	r.Compression = decimal.Zero
	r.Estimate = nil
	r.Comparison = Counterfactual{}
	r.Reference = Counterfactual{}
	r.Floor = Counterfactual{}
	if r.Routing != nil {
		r.Routing.Saving = nil
	}
}

// lastAttemptOf finds the row that lists an earlier attempt's row. It is zero for any other id.
func (l *Ledger) lastAttemptOf(id ID) (ID, error) {
	var attempt *Row
	err := l.view(func(tx *store.Tx) (err error) {
		attempt, err = storedRow(tx, id)
		return err
	})
	if attempt == nil || !attempt.Superseded {
		return ID{}, err
	}
	nearby := Filter{
		From:  id.Time().Add(-longestRequest),
		To:    id.Time().Add(longestRequest),
		Where: map[Dimension]string{Client: attempt.Labels[Client]},
	}
	for row, err := range l.Rows(nearby) {
		if err != nil {
			return ID{}, err
		}
		for a := range row.earlier {
			if a.Row == id {
				return row.ID, nil
			}
		}
	}
	return ID{}, nil
}

// forgetAttemptCost clears the copy of a voided attempt's prices that its request's last row has.
func forgetAttemptCost(w *ledgerTx, lastAttempt, voided ID) error {
	row, err := storedRow(w.tx, lastAttempt)
	if row == nil || row.Status == InFlight {
		return err
	}
	for a := range row.earlier {
		if a.Row == voided {
			a.Cost = decimal.Zero
			a.List = decimal.Zero
		}
	}
	return w.replace(row)
}

func (v *Void) code(c *coder) {
	text(c, &v.By)
	millis := v.Time.UnixMilli()
	number(c, &millis)
	if c.reading {
		v.Time = time.UnixMilli(millis).UTC()
	}
	text(c, &v.Reason)
	for _, count := range []*int64{&v.Fresh, &v.CacheRead, &v.CacheWrite, &v.CacheWrite1h, &v.Output} {
		number(c, count)
	}
	c.money(&v.Cost)
	c.money(&v.List)
	c.money(&v.Overhead)
}

package gateway

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// settle prices the request, commits its row and gives up all that it held.
// It returns what the client is to be told: nil only once the row is on disk.
func (c *call) settle(ctx context.Context, err error) error {
	if c.leg == nil {
		c.leg = c.newLeg(route.Target{})
	}
	l := c.leg
	if err != nil && ctx.Err() != nil && l.row.Outcome != meter.Failed {
		err = interruption(ctx)
	}
	l.conclude(err)

	now, row := time.Now(), l.lastRow()
	row.Took, row.Repeat = now.Sub(c.arrived), c.repeated(err)
	if l.billed {
		l.compare(row)
	} else if l.target.External != nil && !l.price.Priced() {
		row.Labels[meter.Model] = "" // any name can be asked for, and each would have its own rollups
	}
	var commitErr error
	if l.hold != nil {
		commitErr = c.Enforcer.Settle(l.hold, row, now)
	} else {
		row.ID = meter.NewID(now)
		commitErr = c.Ledger.Commit(row)
	}
	c.out.identify(row.ID)
	if err == nil && commitErr != nil {
		err = ledgerError(commitErr)
	}
	if c.shared != nil {
		c.share(err)
	}
	return err
}

// lastRow is the leg's row as the request's own. It is a copy, so that the ledger does not keep the call alive.
func (l *leg) lastRow() *meter.Row {
	row := l.row
	row.Requested, row.Attempts, row.Overhead = cleanTag(l.requested), l.attempts, l.overhead
	l.recordOptimization(&row)
	if l.auto != nil {
		l.recordRoute(&row)
	}
	return &row
}

// conclude records how the leg ended, prices what is to be paid for, and frees the engine's slot.
func (l *leg) conclude(err error) {
	if l.billed {
		l.bill()
	} else {
		l.row.Estimate = nil
	}
	if l.hold != nil {
		l.Enforcer.Finish(l.hold)
	}
	if l.ticket != nil {
		l.ticket.Leave(quota.Work(l.row.Tokens))
	}
	if err == nil {
		return
	}
	failure := explain(err)
	l.row.HTTPStatus, l.row.Reason = failure.Status, l.reason(failure)
	if l.row.Outcome == meter.Failed || failure.Status == errInternal.Status {
		l.Log.Warn("a request failed", "client", l.Caller.Client, "model", l.target.Name, "status", failure.Status, "reason", l.row.Reason, "cause", failure.Cause)
	}
}

// reason is what the ledger keeps of an error. What a parser or a model's server
// says of a bad request can quote the prompt, so those words are left out.
func (l *leg) reason(failure *dialect.Error) string {
	switch {
	case failure.Status != http.StatusBadRequest || failure.Code == dialect.CodeContextLength:
		return failure.Message
	case l.hold != nil:
		return "the " + cmp.Or(l.target.Provider(), "engine") + " server refused the request as not valid"
	}
	return "the request is not valid"
}

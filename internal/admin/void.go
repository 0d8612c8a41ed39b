package admin

import (
	"fmt"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/meter"
	"launchpad/pricing"
)

// VoidRequest takes a request's tokens and money out of every total and limit, and returns its receipt.
func (s *Service) VoidRequest(who Principal, typedID, reason string) (meter.Receipt, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return meter.Receipt{}, err
	}
	id, err := meter.ParseID("", typedID)
	if err != nil {
		return meter.Receipt{}, problem.NotFound("%v", err)
	}
	logVoid := func(tx *store.Tx, row *meter.Row) error {
		return audit.Append(tx, audit.Event{Actor: who.name, Action: "request.void", Target: id.String(), Detail: describeVoid(row)})
	}
	if err := s.ledger.Void(id, who.name, reason, s.now(), logVoid); err != nil {
		return meter.Receipt{}, err
	}
	s.energy.RowChanged(id.Time())
	if err := s.enforcer.Recount(s.now()); err != nil {
		return meter.Receipt{}, fmt.Errorf("the request is void, but the limits could not be counted again: %w", err)
	}
	return s.ledger.Receipt(id)
}

func describeVoid(row *meter.Row) string {
	was := row.Void
	return fmt.Sprintf("%d tokens and %s of client %q: %s", was.Prompt()+was.Output, pricing.Exact(was.Cost), row.Labels[meter.Client], was.Reason)
}

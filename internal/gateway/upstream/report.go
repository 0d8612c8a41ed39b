package upstream

import (
	"time"

	"launchpad/internal/ops/capacity"
)

// OnTurn has observe called with each turn that a hosted model is told of.
func (s *Set) OnTurn(observe func(capacity.Turn, time.Time)) { s.onTurn = observe }

func (h *hostedModel) Report(turn capacity.Turn) {
	if h.set.onTurn != nil {
		h.set.onTurn(turn, time.Now())
	}
}

// Report does nothing, since a provider's load is not the box's.
func (*providerModel) Report(capacity.Turn) {}

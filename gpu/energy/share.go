package energy

import "github.com/shopspring/decimal"

// CostShare is a part of an Expense.
type CostShare struct {
	Millijoules int64            `json:"energy_millijoules"`
	Cost        *decimal.Decimal `json:"cost" doc:"Electricity and hardware. Null until the figures are entered."`
}

// Plus returns the sum of two shares. The zero CostShare adds nothing.
func (s CostShare) Plus(t CostShare) CostShare {
	s.Millijoules += t.Millijoules
	if s.Cost == nil {
		s.Cost = t.Cost
	} else if t.Cost != nil {
		s.Cost = new(s.Cost.Add(*t.Cost))
	}
	return s
}

// divide splits a share in proportion to weights.
func (s CostShare) divide(weights []int64) []CostShare {
	shares := make([]CostShare, len(weights))
	for i, part := range split(s.Millijoules, weights) {
		shares[i].Millijoules = part
	}
	if s.Cost != nil {
		for i, part := range split(s.Cost.Shift(places).IntPart(), weights) {
			shares[i].Cost = new(decimal.New(part, -places))
		}
	}
	return shares
}

// shares prices uses that together make up the bill: electricity by energy, hardware by time.
func (b *bill) shares(uses []use) []CostShare {
	energy := make([]int64, len(uses))
	millis := make([]int64, len(uses))
	for i, u := range uses {
		energy[i] = u.Millijoules
		millis[i] = u.Millis
	}
	shares := CostShare{b.Millijoules, b.Electricity}.divide(energy)
	for i, hardware := range (CostShare{Cost: b.Hardware}).divide(millis) {
		shares[i] = shares[i].Plus(hardware)
	}
	return shares
}

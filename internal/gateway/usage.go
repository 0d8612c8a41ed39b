package gateway

import (
	"time"

	"launchpad/meter"
	"launchpad/quota"
)

// Usage is all that a caller may know: its client's usage, and the limits that bind it.
type Usage struct {
	Client   string              `json:"client"`
	Key      string              `json:"key"`
	Enforced bool                `json:"enforced"`
	Today    meter.Totals        `json:"today"`
	Month    meter.Totals        `json:"month"`
	Limits   []quota.LimitStatus `json:"limits"`
}

// Usage tells a caller where it stands.
func (g *Gateway) Usage(in Incoming) (usage Usage, err error) {
	now := time.Now()
	totals := func(window meter.Window) (meter.Totals, error) {
		filter := meter.Filter{Where: map[meter.Dimension]string{meter.Client: in.Caller.Client}}
		filter.From, filter.To = window.Period(now, g.enforcer.Zone())
		return g.ledger.Totals(filter)
	}
	usage = Usage{Client: in.Caller.Client, Key: in.Caller.KeyID, Enforced: !g.enforcer.Policy().Unenforced}
	usage.Today, err = totals(meter.Day)
	if err != nil {
		return usage, err
	}
	usage.Month, err = totals(meter.Month)
	if err != nil {
		return usage, err
	}
	labels := g.tags.labels(in.Caller, in.Header, now)
	usage.Limits, err = g.enforcer.Binding(&labels, in.Caller.Reaches, now)
	return usage, err
}

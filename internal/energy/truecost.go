package energy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// TrueCost breaks an Expense down. The models, Others, Vacant and Unmeasured sum
// to it exactly; so do the clients, Unused and those three.
type TrueCost struct {
	Expense
	Models  []ModelCost   `json:"models" doc:"Those that were on a GPU, by name."`
	Clients []ClientShare `json:"clients" doc:"Most energy first."`

	Unused     CostShare `json:"unused_models" doc:"Models that were loaded and served no tokens."`
	Others     CostShare `json:"other_processes" doc:"Processes that belong to no engine of ours."`
	Vacant     CostShare `json:"vacant_gpus" doc:"GPUs with nothing loaded."`
	Unmeasured CostShare `json:"unmeasured_time" doc:"The hardware cost of the time with no readings."`
}

// ClientShare is a client's part of the models that it used, busy and idle, by the work that its tokens took.
type ClientShare struct {
	Client string `json:"client"`
	CostShare
}

// TrueCost gives the true cost of [from, to). A zero time leaves that end open.
func (m *Meter) TrueCost(from, to, now time.Time) (TrueCost, error) {
	b, err := m.bill(from, to, now)
	r := TrueCost{Expense: b.Expense, Models: []ModelCost{}, Clients: []ClientShare{}}
	if err != nil || len(b.used.Spans) == 0 {
		return r, err
	}
	tokens, err := m.tokens(&b)
	if err != nil {
		return r, err
	}
	names := slices.Sorted(maps.Keys(b.used.Models))
	uses := []use{{}, b.used.Others, b.used.Vacant, {Millis: b.unmeasured}}
	for _, name := range names {
		uses = append(uses, b.used.Models[name].Busy, b.used.Models[name].Idle)
	}
	shares := b.shares(uses)
	r.Unused, r.Others, r.Vacant, r.Unmeasured, shares = shares[0], shares[1], shares[2], shares[3], shares[4:]

	byClient := map[string]CostShare{}
	for i, name := range names {
		model := ModelCost{Model: name, BusySeconds: b.used.Models[name].BusyMillis / 1000, Busy: shares[2*i], Idle: shares[2*i+1]}
		model.Total = model.Busy.Plus(model.Idle)
		var clients []string
		var work []int64
		for _, client := range slices.Sorted(maps.Keys(tokens[name])) {
			model.Tokens = model.Tokens.Add(tokens[name][client])
			if w := quota.Work(tokens[name][client]); w > 0 {
				clients, work = append(clients, client), append(work, w)
			}
		}
		for j, share := range model.Total.divide(work) {
			byClient[clients[j]] = byClient[clients[j]].Plus(share)
		}
		if len(clients) == 0 {
			r.Unused = r.Unused.Plus(model.Total)
		}
		model.rate()
		r.Models = append(r.Models, model)
	}
	for client, share := range byClient {
		r.Clients = append(r.Clients, ClientShare{client, share})
	}
	slices.SortFunc(r.Clients, func(a, b ClientShare) int {
		return cmp.Or(cmp.Compare(b.Millijoules, a.Millijoules), cmp.Compare(a.Client, b.Client))
	})
	return r, nil
}

// tokens sums, by model and client, the requests that began while energy was
// measured. It takes the gaps away from the whole range, since the ledger has
// that summed already. The gaps go first, so a row that lands meanwhile is never only taken away.
func (m *Meter) tokens(b *bill) (map[string]map[string]pricing.Tokens, error) {
	sums := map[string]map[string]pricing.Tokens{}
	scan := func(s span, sign int64) error {
		hosted := meter.Filter{From: time.UnixMilli(s.From), To: time.UnixMilli(s.To), Where: map[meter.Dimension]string{meter.Provider: ""}}
		return m.ledger.Scan(hosted, []meter.Dimension{meter.Model, meter.Client}, func(labels *meter.Labels, t *meter.Totals) {
			model, client := labels[meter.Model], labels[meter.Client]
			if sums[model] == nil {
				sums[model] = map[string]pricing.Tokens{}
			}
			sums[model][client] = sums[model][client].Add(pricing.Tokens{Fresh: sign * t.Fresh, CacheRead: sign * t.CacheRead, Output: sign * t.Output})
		})
	}
	whole := b.asked.within(span{b.From.Truncate(time.Hour).UnixMilli(), b.To.Truncate(time.Hour).Add(time.Hour).UnixMilli()})
	for _, gap := range b.used.gaps(whole) {
		if err := scan(gap.within(whole), -1); err != nil {
			return nil, err
		}
	}
	return sums, scan(whole, 1)
}

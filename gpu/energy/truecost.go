package energy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"launchpad/meter"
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

// ClientShare is a client's part of the models that it used, busy and idle, by the engine time that its requests took.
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
	times, err := m.engineTimes(&b)
	if err != nil {
		return r, err
	}
	names := slices.Sorted(maps.Keys(b.used.Models))
	// The uses are those of Unused, Others, Vacant and Unmeasured, and then each model's busy and idle use.
	uses := []use{{}, b.used.Others, b.used.Vacant, {Millis: b.unmeasured}}
	for _, name := range names {
		uses = append(uses, b.used.Models[name].Busy, b.used.Models[name].Idle)
	}
	shares := b.shares(uses)
	r.Unused = shares[0]
	r.Others = shares[1]
	r.Vacant = shares[2]
	r.Unmeasured = shares[3]
	shares = shares[4:]

	byClient := map[string]CostShare{}
	for i, name := range names {
		model := ModelCost{Model: name, BusySeconds: b.used.Models[name].BusyMillis / 1000, Busy: shares[2*i], Idle: shares[2*i+1]}
		model.Total = model.Busy.Plus(model.Idle)
		weigh := times.weigher(name)
		var clients []string
		var work []int64
		for _, client := range slices.Sorted(maps.Keys(tokens[name])) {
			model.Tokens = model.Tokens.Add(tokens[name][client])
			if w := weigh(client, meter.Work(tokens[name][client])); w > 0 {
				clients = append(clients, client)
				work = append(work, w)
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

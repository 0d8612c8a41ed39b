package api

import (
	"launchpad/internal/admin"
	"launchpad/quota"
)

type newLimit struct {
	Dimension string `json:"dimension" doc:"cost, tokens, requests or concurrency."`
	Window    string `json:"window,omitempty" doc:"minute, hour, day, week or month. Concurrency has none."`
	Amount    amount `json:"amount" doc:"Dollars for cost, else a whole number."`
	Target    string `json:"target,omitempty" doc:"all (the default), hosted, egress, provider:NAME or model:NAME."`
	Action    string `json:"action,omitempty" doc:"block (the default) or warn."`
	Basis     string `json:"basis,omitempty" doc:"For cost: estimated (the default) or list."`
}

func (l newLimit) typed() quota.TypedLimit {
	return quota.TypedLimit{Target: l.Target, Dimension: l.Dimension, Window: l.Window, Amount: string(l.Amount), Action: l.Action, Basis: l.Basis}
}

func typedLimits(limits []newLimit) []quota.TypedLimit {
	typed := make([]quota.TypedLimit, len(limits))
	for i, l := range limits {
		typed[i] = l.typed()
	}
	return typed
}

// LimitOwner is exported only because huma reads no other embedded struct.
type LimitOwner struct {
	Scope string `json:"scope" doc:"appliance, team, client, key, user, agent, application or environment."`
	Name  string `json:"name,omitempty" doc:"The owner, in any case. A key is named by its ID, and the appliance has no name."`
}

type newLimits struct {
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has. One that stays keeps its raise."`
}

type clientLimits struct {
	Name string `path:"name"`
	Body newLimits
}

type ownedLimits struct {
	LimitOwner
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has. One that stays keeps its raise."`
}

type ownedLimit struct {
	LimitOwner
	Limit newLimit `json:"limit" doc:"If the owner has this limit already, only its amount changes."`
}

type pickedLimit struct {
	LimitOwner
	admin.LimitSelector
}

type newRaise struct {
	LimitOwner
	admin.LimitSelector
	By    amount `json:"by" doc:"What to add, in place of any earlier raise."`
	Until string `json:"until,omitempty" doc:"A span such as 2h or 3d, a last day, or an RFC 3339 time. Left out: when the limit resets, or the end of the day for a minute or concurrency limit."`
}

type limitFilter struct {
	Scope string `query:"scope" doc:"With name, lists only that owner's."`
	Name  string `query:"name"`
}

type standingList struct {
	Enforced bool                `json:"enforced"`
	Limits   []quota.LimitStatus `json:"limits"`
}

func (a *api) limits() {
	route(a, "GET /limits", "List limits", func(_ string, in *limitFilter) (standingList, error) {
		if *in == (limitFilter{}) {
			return a.standings(a.Enforcer.Owners()...)
		}
		return a.standingsAfter(LimitOwner(*in), nil)
	})
	route(a, "PUT /limits", "Replace an owner's limits", func(by string, in *body[ownedLimits]) (standingList, error) {
		return a.standingsAfter(in.Body.LimitOwner, func(o quota.Owner) error { return a.SetLimits(by, o, typedLimits(in.Body.Limits)) })
	})
	route(a, "POST /limits", "Set a limit", func(by string, in *body[ownedLimit]) (standingList, error) {
		return a.standingsAfter(in.Body.LimitOwner, func(o quota.Owner) error { return a.PutLimit(by, o, in.Body.Limit.typed()) })
	})
	route(a, "POST /limits/remove", "Remove a limit", func(by string, in *body[pickedLimit]) (standingList, error) {
		return a.standingsAfter(in.Body.LimitOwner, func(o quota.Owner) error { return a.RemoveLimit(by, o, in.Body.LimitSelector) })
	})
	route(a, "POST /limits/raise", "Raise a limit for a while", func(by string, in *body[newRaise]) (standingList, error) {
		r := in.Body
		return a.standingsAfter(r.LimitOwner, func(o quota.Owner) error { return a.RaiseLimit(by, o, r.LimitSelector, string(r.By), r.Until) })
	})
	route(a, "POST /limits/end-raise", "End a raise", func(by string, in *body[pickedLimit]) (standingList, error) {
		return a.standingsAfter(in.Body.LimitOwner, func(o quota.Owner) error { return a.EndRaise(by, o, in.Body.LimitSelector) })
	})
	route(a, "GET /clients/{name}/limits", "List a client's limits", func(_ string, in *named) (standingList, error) {
		return a.standingsAfter(LimitOwner{string(quota.Client), in.Name}, nil)
	})
	route(a, "PUT /clients/{name}/limits", "Replace a client's limits", func(by string, in *clientLimits) (standingList, error) {
		return a.standingsAfter(LimitOwner{string(quota.Client), in.Name}, func(o quota.Owner) error { return a.SetLimits(by, o, typedLimits(in.Body.Limits)) })
	})
}

func (a *api) standings(owners ...quota.Owner) (standingList, error) {
	standings, err := a.Statuses(owners...)
	return standingList{!a.Enforcer.Policy().Unenforced, standings}, err
}

// standingsAfter answers with an owner's limits, once change has been made if there is one.
func (a *api) standingsAfter(whose LimitOwner, change func(quota.Owner) error) (standingList, error) {
	owner, err := a.ParseOwner(whose.Scope, whose.Name)
	if err == nil && change != nil {
		err = change(owner)
	}
	if err != nil {
		return standingList{}, err
	}
	return a.standings(owner)
}

package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/web/admin"
)

// amount is a number as it was written, so that no float touches it. Null is blank.
type amount string

func (a *amount) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = amount(data)
	return nil
}

func (amount) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString, Nullable: true}, {Type: huma.TypeNumber}}}
}

type priceList struct {
	Prices []admin.ModelPrice `json:"prices"`
}

type newPrice struct {
	Model      string `json:"model"`
	Input      amount `json:"input_per_million"`
	CacheRead  amount `json:"cache_read_per_million,omitempty" doc:"Blank or left out means the input rate, which 0 does not."`
	CacheWrite amount `json:"cache_write_per_million,omitempty" doc:"Blank or left out means the input rate, which 0 does not."`
	Output     amount `json:"output_per_million"`
	Revision   string `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the price's revision."`
}

type priceReset struct {
	Model string `query:"model" required:"true"`
}

func (a *api) prices() {
	route(a, "GET /prices", "List prices", func(string, *none) (priceList, error) {
		return priceList{a.Prices()}, nil
	})
	route(a, "PUT /prices", "Override a model's price", func(by string, in *body[newPrice]) (admin.ModelPrice, error) {
		p := in.Body
		rates := pricing.TypedRates{Input: string(p.Input), CacheRead: string(p.CacheRead), CacheWrite: string(p.CacheWrite), Output: string(p.Output)}
		return a.SetPrice(by, p.Model, rates, p.Revision)
	})
	route(a, "DELETE /prices", "Reset a model's price", func(by string, in *priceReset) (admin.ModelPrice, error) {
		return a.ResetPrice(by, in.Model, "")
	})
}

type newLimit struct {
	Dimension string `json:"dimension" doc:"cost, tokens, requests or concurrency."`
	Window    string `json:"window,omitempty" doc:"minute, hour, day, week or month. Concurrency has none."`
	Amount    amount `json:"amount" doc:"Dollars for cost, else a whole number."`
	Target    string `json:"target,omitempty" doc:"all (the default), hosted, egress, provider:NAME or model:NAME."`
	Action    string `json:"action,omitempty" doc:"block (the default) or warn."`
	Basis     string `json:"basis,omitempty" doc:"For cost: estimated (the default) or list."`
}

type newLimits struct {
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has."`
}

type clientLimits struct {
	Name string `path:"name"`
	Body newLimits
}

type ownedLimits struct {
	Scope  string     `json:"scope" doc:"appliance, team, client, key, user, agent, application or environment."`
	Name   string     `json:"name,omitempty" doc:"The owner. A key is named by its ID, and the appliance has no name."`
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has."`
}

type standingList struct {
	Limits []quota.Standing `json:"limits"`
}

func (a *api) limits() {
	route(a, "GET /limits", "List limits", func(string, *none) (standingList, error) {
		return a.standings(a.Keeper.Owners()...)
	})
	route(a, "PUT /limits", "Replace an owner's limits", func(by string, in *body[ownedLimits]) (standingList, error) {
		scope, err := quota.ParseScope(in.Body.Scope)
		if err != nil {
			return standingList{}, err
		}
		return a.replaceLimits(by, scope, in.Body.Name, in.Body.Limits)
	})
	route(a, "GET /clients/{name}/limits", "List a client's limits", func(_ string, in *named) (standingList, error) {
		owner, err := a.Owner(quota.Client, in.Name)
		if err != nil {
			return standingList{}, err
		}
		return a.standings(owner)
	})
	route(a, "PUT /clients/{name}/limits", "Replace a client's limits", func(by string, in *clientLimits) (standingList, error) {
		return a.replaceLimits(by, quota.Client, in.Name, in.Body.Limits)
	})
}

func (a *api) standings(owners ...quota.Owner) (standingList, error) {
	standings, err := a.Standings(owners...)
	return standingList{standings}, err
}

func (a *api) replaceLimits(by string, scope quota.Scope, name string, limits []newLimit) (standingList, error) {
	owner, err := a.Owner(scope, name)
	if err != nil {
		return standingList{}, err
	}
	typed := make([]quota.TypedLimit, len(limits))
	for i, l := range limits {
		typed[i] = quota.TypedLimit{Target: l.Target, Dimension: l.Dimension, Window: l.Window, Amount: string(l.Amount), Action: l.Action, Basis: l.Basis}
	}
	if err := a.SetLimits(by, owner, typed); err != nil {
		return standingList{}, err
	}
	return a.standings(owner)
}

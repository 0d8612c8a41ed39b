package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/pricing"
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

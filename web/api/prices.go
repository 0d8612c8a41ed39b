package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/pricing"
)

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

type historyPage struct {
	Model  string `query:"model"`
	Before uint64 `query:"before" doc:"Lists the changes older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type changeList struct {
	Changes []pricing.Change `json:"changes" doc:"Newest first."`
}

type newBaselines struct {
	Comparison string `json:"comparison_model,omitempty" doc:"For on-box savings. Left out means the default."`
	Reference  string `json:"reference_model,omitempty" doc:"For optimization savings. Left out means automatic."`
	Revision   string `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the revision."`
}

type priceFile struct {
	Apply   bool   `query:"apply" doc:"Without it, the changes are only previewed."`
	RawBody []byte `contentType:"application/octet-stream" doc:"The CSV that /prices/catalog.csv gives, or LiteLLM's price JSON."`
}

func (a *api) prices() {
	route(a, "GET /prices", "List prices", func(string, *none) (priceList, error) {
		prices, err := a.Prices()
		return priceList{prices}, err
	})
	route(a, "PUT /prices", "Override a model's price", func(by string, in *body[newPrice]) (admin.ModelPrice, error) {
		p := in.Body
		rates := pricing.TypedRates{Input: string(p.Input), CacheRead: string(p.CacheRead), CacheWrite: string(p.CacheWrite), Output: string(p.Output)}
		return a.SetPrice(by, p.Model, rates, p.Revision)
	})
	route(a, "DELETE /prices", "Reset a model's price", func(by string, in *priceReset) (admin.ModelPrice, error) {
		return a.ResetPrice(by, in.Model, "")
	})
	route(a, "GET /prices/history", "List price changes", func(_ string, in *historyPage) (changeList, error) {
		changes, err := a.Book.History(in.Model, in.Before, in.Limit)
		return changeList{changes}, err
	})
	route(a, "GET /prices/baselines", "Get the comparison and reference models", func(string, *none) (admin.Baselines, error) {
		return a.Baselines(), nil
	})
	route(a, "PUT /prices/baselines", "Choose the comparison and reference models", func(by string, in *body[newBaselines]) (admin.Baselines, error) {
		return a.SetBaselines(by, pricing.Baselines{Comparison: in.Body.Comparison, Reference: in.Body.Reference}, in.Body.Revision)
	})
	a.catalog()
}

func (a *api) catalog() {
	route(a, "GET /prices/catalog", "List the list prices", func(string, *none) (pricing.Catalog, error) { return a.Book.Catalog(), nil })
	download(a, "GET /prices/catalog.csv", "Export the list prices", func(*none) (admin.Download, error) { return a.ExportCatalog(), nil })
	op := operation("POST /prices/import", "Import list prices")
	op.MaxBodyBytes, op.BodyReadTimeout = pricing.MaxFileBytes, time.Minute
	huma.Register(a.huma, op, func(ctx context.Context, in *priceFile) (*body[admin.PriceImport], error) {
		result, err := a.ImportPrices(actor(ctx), in.RawBody, in.Apply)
		return &body[admin.PriceImport]{result}, a.explain(err)
	})
}

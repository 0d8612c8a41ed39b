package api

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

type priceList struct {
	Prices []admin.ModelPrice `json:"prices"`
}

type priceFilter struct {
	Model string `query:"model" minLength:"1" doc:"Lists only this model's, whether or not it has been used."`
}

type newPrice struct {
	Model      string           `json:"model"`
	Input      amount           `json:"input_per_million"`
	CacheRead  amount           `json:"cache_read_per_million,omitempty" doc:"Blank or left out means the input rate, which 0 does not."`
	CacheWrite amount           `json:"cache_write_per_million,omitempty" doc:"Blank or left out means the input rate, which 0 does not."`
	Output     amount           `json:"output_per_million"`
	Revision   setting.Revision `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the price's revision."`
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
	Comparison string           `json:"comparison_model,omitempty" doc:"For on-box savings. Left out means the default."`
	Reference  string           `json:"reference_model,omitempty" doc:"For optimization savings. Left out means automatic."`
	Revision   setting.Revision `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the revision."`
}

type priceFile struct {
	Apply   bool   `query:"apply" doc:"Without it, the changes are only previewed."`
	RawBody []byte `contentType:"application/octet-stream" doc:"The CSV that /prices/catalog.csv gives, or LiteLLM's price JSON."`
}

func (a *api) prices() {
	route(a, operation{"GET /prices", "list-prices", http.StatusOK, admin.View, "List prices"},
		func(c call, in *priceFilter) (priceList, error) {
			if in.Model != "" {
				price, err := a.service.Price(c.who, in.Model)
				return priceList{[]admin.ModelPrice{price}}, err
			}
			prices, err := a.service.Prices(c.who)
			return priceList{prices}, err
		})
	revised(a, operation{"PUT /prices", "override-model-price", http.StatusOK, admin.Change, "Override a model's price"},
		func(c call, in *body[newPrice]) (setting.Current[admin.ModelPrice], error) {
			p := in.Body
			rates := pricing.TypedRates{Input: string(p.Input), CacheRead: string(p.CacheRead), CacheWrite: string(p.CacheWrite), Output: string(p.Output)}
			return taggedPrice(a.service.SetPrice(c.who, c.seen(p.Revision), p.Model, rates))
		})
	revised(a, operation{"DELETE /prices", "reset-model-price", http.StatusOK, admin.Change, "Reset a model's price"},
		func(c call, in *priceReset) (setting.Current[admin.ModelPrice], error) {
			return taggedPrice(a.service.ResetPrice(c.who, c.ifMatch, in.Model))
		})
	route(a, operation{"GET /prices/history", "list-price-changes", http.StatusOK, admin.View, "List price changes"},
		func(c call, in *historyPage) (changeList, error) {
			changes, err := a.service.PriceHistory(c.who, in.Model, in.Before, in.Limit)
			return changeList{changes}, err
		})
	revised(a, operation{"GET /prices/baselines", "get-comparison-and-reference-models", http.StatusOK, admin.View, "Get the comparison and reference models"},
		func(c call, _ *none) (setting.Current[admin.Baselines], error) {
			baselines, err := a.service.Baselines(c.who)
			return at(baselines.Revision, baselines), err
		})
	revised(a, operation{"PUT /prices/baselines", "choose-comparison-and-reference-models", http.StatusOK, admin.Change, "Choose the comparison and reference models"},
		func(c call, in *body[newBaselines]) (setting.Current[admin.Baselines], error) {
			typed := pricing.Baselines{Comparison: in.Body.Comparison, Reference: in.Body.Reference}
			baselines, err := a.service.SetBaselines(c.who, c.seen(in.Body.Revision), typed)
			return at(baselines.Revision, baselines), err
		})
	a.catalog()
}

func (a *api) catalog() {
	route(a, operation{"GET /prices/catalog", "list-list-prices", http.StatusOK, admin.View, "List the list prices"},
		func(c call, _ *none) (pricing.Catalog, error) {
			return a.service.PriceCatalog(c.who)
		})
	download(a, operation{"GET /prices/catalog.csv", "export-list-prices", http.StatusOK, admin.View, "Export the list prices"},
		func(c call, _ *none) (admin.Download, error) {
			return a.service.ExportCatalog(c.who)
		})
	route(a, operation{"POST /prices/import", "import-list-prices", http.StatusOK, admin.Change, "Import list prices"},
		func(c call, in *priceFile) (admin.PriceImport, error) {
			return a.service.ImportPrices(c.who, in.RawBody, in.Apply)
		}, func(op *huma.Operation) {
			op.MaxBodyBytes = pricing.MaxFileBytes
			op.BodyReadTimeout = time.Minute
		})
}

func taggedPrice(price admin.ModelPrice, err error) (setting.Current[admin.ModelPrice], error) {
	return at(price.Revision, price), err
}

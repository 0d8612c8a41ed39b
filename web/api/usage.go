package api

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/web/serve"
)

// usageParams is the whole query string, which the console reads in the same way.
type usageParams struct{ raw string }

func (p *usageParams) Resolve(ctx huma.Context) []error {
	p.raw = ctx.URL().RawQuery
	return nil
}

func withParams[Out any](in *usageParams, answer func(url.Values) (Out, error)) (out Out, err error) {
	params, err := url.ParseQuery(in.raw)
	if err != nil {
		return out, problem.Invalid("query", "%v; percent-encode its values", err)
	}
	return answer(params)
}

// report adds a route that takes a filter and some options.
func report[Query, Out any](a *api, path, summary string, options map[string]string, parse func(url.Values) (Query, error), answer func(Query) (Out, error)) {
	route(a, "GET "+path, summary, func(_ string, in *usageParams) (out Out, err error) {
		query, err := withParams(in, parse)
		if err != nil {
			return out, err
		}
		return answer(query)
	})
	a.describeFilter(path, options)
}

func (a *api) describeFilter(path string, options map[string]string) {
	all := map[string]string{}
	for _, d := range meter.Dimensions() {
		all[d.String()] = "Counts only the requests with this " + d.String() + "."
	}
	maps.Copy(all, admin.FilterOptions)
	maps.Copy(all, options)
	op := a.huma.OpenAPI().Paths[Prefix+path].Get
	for _, name := range slices.Sorted(maps.Keys(all)) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: all[name], Schema: &huma.Schema{Type: huma.TypeString}})
	}
}

// download is route for an operation that answers with a file.
func download[In any](a *api, pattern, summary string, prepare func(*In) (admin.Download, error)) {
	op := operation(pattern, summary)
	op.Responses = map[string]*huma.Response{"200": {Description: "The file, streamed.", Content: map[string]*huma.MediaType{"text/csv": {}}}}
	huma.Register(a.huma, op, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		file, err := prepare(in)
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			c := humagin.Unwrap(ctx)
			serve.Download(c.Writer, c.Request, a.Log, file)
		}}, a.explain(err)
	})
}

type newRetention struct {
	Days int `json:"days" doc:"From 1 to 3650. Older rows are deleted for good; totals stay."`
}

func (a *api) usage() {
	report(a, "/usage", "Sum usage", admin.UsageOptions, a.ParseUsage, a.Usage)
	report(a, "/savings", "Sum savings", admin.UsageOptions, a.ParseUsage, a.Savings)
	report(a, "/requests", "List requests", admin.RequestOptions, a.ParseRequests, a.Requests)
	report(a, "/requests/health", "Get the gateway's health", nil, func(params url.Values) (meter.Filter, error) { return a.ParseFilter(params, nil) }, a.GatewayHealth)
	route(a, "GET /requests/{id}", "Get a receipt", func(_ string, in *identified) (meter.Receipt, error) { return a.Receipt(in.ID) })
	download(a, "GET /usage/export", "Export usage", func(in *usageParams) (admin.Download, error) { return withParams(in, a.ExportUsage) })
	a.describeFilter("/usage/export", admin.ExportOptions)

	route(a, "GET /retention", "Get the retention", func(string, *none) (meter.Retention, error) { return a.Ledger.Retention() })
	route(a, "PUT /retention", "Set the retention", func(by string, in *body[newRetention]) (meter.Retention, error) {
		return a.SetRetention(by, in.Body.Days, 0)
	})
}

package api

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// usageParams is the whole query string, which the console reads in the same way.
type usageParams struct{ raw string }

func (p *usageParams) Resolve(ctx huma.Context) []error {
	p.raw = ctx.URL().RawQuery
	return nil
}

func (p *usageParams) values() (url.Values, error) {
	params, err := url.ParseQuery(p.raw)
	if err != nil {
		return nil, problem.Invalid("query", "%v; percent-encode its values", err)
	}
	return params, nil
}

// report adds an operation that takes a filter and some options.
func report[Query, Out any](a *api, op operation, options map[string]string,
	parse func(admin.Principal, url.Values) (Query, error), answer func(admin.Principal, Query) (Out, error)) {
	route(a, op, func(c call, in *usageParams) (out Out, err error) {
		params, err := in.values()
		if err != nil {
			return out, err
		}
		query, err := parse(c.who, params)
		if err != nil {
			return out, err
		}
		return answer(c.who, query)
	}, takesFilter(options))
}

// takesFilter describes the parameters that pick requests, and some more.
func takesFilter(more map[string]string) option {
	all := map[string]string{}
	for _, d := range meter.Dimensions() {
		all[d.String()] = "Counts only the requests with this " + d.String() + "."
	}
	maps.Copy(all, admin.FilterOptions)
	maps.Copy(all, more)
	return func(op *huma.Operation) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: all[name], Schema: &huma.Schema{Type: huma.TypeString}})
		}
	}
}

type newRetention struct {
	Days int `json:"days" doc:"From 1 to 3650. Older rows are deleted for good; totals stay."`
}

func (a *api) usage() {
	report(a, operation{"GET /usage", "sum-usage", http.StatusOK, admin.View, "Sum usage"},
		admin.UsageOptions, a.service.ParseUsage, a.service.Usage)
	report(a, operation{"GET /savings", "sum-savings", http.StatusOK, admin.View, "Sum savings"},
		admin.UsageOptions, a.service.ParseUsage, a.service.Savings)
	report(a, operation{"GET /requests", "list-requests", http.StatusOK, admin.View, "List requests"},
		admin.RequestOptions, a.service.ParseRequests, a.service.Requests)
	report(a, operation{"GET /requests/health", "get-gateway-health", http.StatusOK, admin.View, "Get the gateway's health"},
		nil, a.service.ParseFilter, a.service.GatewayHealth)
	route(a, operation{"GET /requests/repairs", "count-repairs", http.StatusOK, admin.View, "Count the last week's repairs by model"},
		func(c call, _ *none) (admin.RepairReport, error) {
			return a.service.Repairs(c.who)
		})
	route(a, operation{"GET /requests/{id}", "get-receipt", http.StatusOK, admin.View, "Get a receipt"},
		func(c call, in *identified) (meter.Receipt, error) {
			return a.service.Receipt(c.who, in.ID)
		})
	download(a, operation{"GET /usage/export", "export-usage", http.StatusOK, admin.View, "Export usage"},
		func(c call, in *usageParams) (admin.Download, error) {
			params, err := in.values()
			if err != nil {
				return admin.Download{}, err
			}
			return a.service.ExportUsage(c.who, params)
		}, takesFilter(admin.ExportOptions))

	revised(a, operation{"GET /retention", "get-retention", http.StatusOK, admin.View, "Get the retention"},
		func(c call, _ *none) (setting.Current[meter.Retention], error) {
			return a.service.Retention(c.who)
		})
	revised(a, operation{"PUT /retention", "set-retention", http.StatusOK, admin.Change, "Set the retention"},
		func(c call, in *body[newRetention]) (setting.Current[meter.Retention], error) {
			return a.service.SetRetention(c.who, c.ifMatch, in.Body.Days)
		})
}

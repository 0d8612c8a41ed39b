package api

import (
	"maps"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/access"
	"launchpad/internal/problem"
	"launchpad/meter"
	"launchpad/web/admin"
)

func (a *api) status() {
	route(a, "GET /status", "Get the status", func(string, *none) (admin.Appliance, error) { return a.Status(), nil })
}

// usageParams is the whole query string, which the console reads in the same way.
type usageParams struct{ raw string }

func (p *usageParams) Resolve(ctx huma.Context) []error {
	p.raw = ctx.URL().RawQuery
	return nil
}

func (a *api) usage() {
	route(a, "GET /usage", "Sum usage", func(_ string, in *usageParams) (admin.Usage, error) {
		params, err := url.ParseQuery(in.raw)
		if err != nil {
			return admin.Usage{}, problem.Invalid("query", "%v; percent-encode its values", err)
		}
		query, err := a.ParseUsage(params)
		if err != nil {
			return admin.Usage{}, err
		}
		return a.Usage(query)
	})
	op := a.huma.OpenAPI().Paths[Prefix+"/usage"].Get
	describe := func(name, text string) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: text, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	for _, name := range slices.Sorted(maps.Keys(admin.UsageOptions)) {
		describe(name, admin.UsageOptions[name])
	}
	for _, d := range meter.Dimensions() {
		describe(d.String(), "Counts only the requests with this "+d.String()+".")
	}
}

type eventPage struct {
	Before uint64 `query:"before" doc:"Lists the events older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type eventList struct {
	Events []access.Event `json:"events" doc:"Newest first."`
}

func (a *api) activity() {
	route(a, "GET /activity", "List changes", func(_ string, in *eventPage) (eventList, error) {
		events, err := a.Directory.Events(in.Before, in.Limit)
		return eventList{events}, err
	})
}

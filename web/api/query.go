package api

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"launchpad/internal/base/problem"
)

// repeatable lists the parameters that a report may be given more than once. The report itself checks them.
var repeatable = []string{"by", "without"}

// refuseUnusedQuery refuses a query of which a part would be ignored. A script
// with a mistyped filter would otherwise be given everything, and act on it.
func (a *api) refuseUnusedQuery(ctx huma.Context, next func(huma.Context)) {
	if err := checkQuery(ctx.Operation(), ctx.URL().RawQuery); err != nil {
		refuse(humagin.Unwrap(ctx), a.explain(err))
		return
	}
	next(ctx)
}

func checkQuery(op *huma.Operation, raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return problem.Invalid("query", "%v; percent-encode its values", err)
	}
	known := map[string]*huma.Schema{}
	for _, param := range op.Parameters {
		if param.In == "query" {
			known[param.Name] = param.Schema
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		schema, isKnown := known[name]
		switch {
		case !isKnown:
			takes := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
			return problem.Invalid(name, "is not a parameter of this route, which takes %s", cmp.Or(takes, "none"))
		case len(query[name]) > 1 && !slices.Contains(repeatable, name):
			return problem.Invalid(name, "is given more than once")
		case schema.MinLength != nil && strings.TrimSpace(query.Get(name)) == "":
			// huma takes a blank for a parameter that was left out, as a script's unset variable would be.
			return problem.Invalid(name, "is blank; give it a value, or leave it out")
		}
	}
	return nil
}

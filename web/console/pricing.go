package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"
	"github.com/shopspring/decimal"

	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
	"launchpad/web/ui"
)

const examplePath = pricingPath + "/example"

// exampleTurn is typical of a coding agent: a long prompt, nearly all of it seen before.
var exampleTurn = pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}

// historyRows is how many changes a page of the history has.
const historyRows = 20

type pricingView struct {
	*visit
	// revision is that of all the overrides together.
	revision  setting.Revision
	prices    []admin.ModelPrice
	suggested map[string]*pricing.Rates
	history   []pricing.Change
	pages     ui.Pages
}

func showPricing(v *visit) (_ templ.Component, err error) {
	p := pricingView{visit: v, suggested: map[string]*pricing.Rates{}, pages: ui.Pages{PreviousLabel: "Newest", NextLabel: "Older"}}
	p.revision = lookUp(v, v.service.PricesRevision)
	p.prices, err = v.service.Prices(v.who)
	if err != nil {
		return nil, err
	}
	cost, err := v.service.TrueCost(v.who, "7d", "", "")
	if err != nil {
		return nil, err
	}
	for _, model := range cost.Models {
		p.suggested[model.Model] = model.Suggested
	}
	// Anything that is not a number asks for the newest page.
	before, _ := strconv.ParseUint(v.c.Query("before"), 10, 64)
	if before > 0 {
		p.pages.Previous = pricingPath + "#history"
	}
	p.history, err = v.service.PriceHistory(v.who, "", before, historyRows+1)
	if len(p.history) > historyRows {
		p.history = p.history[:historyRows]
		p.pages.Next = fmt.Sprint(pricingPath, "?before=", p.history[historyRows-1].ID, "#history")
	}
	return pricingPage(p), err
}

// pricedModels lists the models that savings can be measured against: those in use, and then the catalog's.
func (p pricingView) pricedModels() []ui.Option {
	var names []string
	for _, price := range p.prices {
		if price.Priced() {
			names = append(names, price.Model)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lookUp(p.visit, p.service.PriceCatalog))) {
		if !slices.Contains(names, key) {
			names = append(names, key)
		}
	}
	return ui.Options(names...)
}

// finePrint tells of the rates that a price has besides the four.
func finePrint(p pricing.Price) (lines []string) {
	if p.CacheWrite1h != nil {
		lines = append(lines, "One-hour cache writes: "+pricing.Exact(*p.CacheWrite1h))
	}
	for _, t := range p.Tiers {
		name := ui.Capital(t.Class)
		if t.Above > 0 && t.Class != "" {
			continue
		}
		if t.Above > 0 {
			name = "Over " + ui.Count(t.Above) + " tokens"
		}
		lines = append(lines, fmt.Sprintf("%s: %s in, %s out", name, pricing.Exact(t.Input), pricing.Exact(t.Output)))
	}
	return lines
}

// rateChange names the rates that differ. nil is unpriced.
func rateChange(before, after *pricing.Rates) string {
	if before == nil || after == nil {
		return ui.Capital(admin.DescribeRates(after))
	}
	var changes []string
	was := before.ByKind()
	is := after.ByKind()
	for kind, name := range []string{"input", "cache read", "cache write", "one-hour write", "output"} {
		if !was[kind].Equal(is[kind]) && (pricing.Kind(kind) != pricing.CacheWrite1h || cmp.Or(before.CacheWrite1h, after.CacheWrite1h) != nil) {
			changes = append(changes, fmt.Sprintf("%s %s → %s", name, pricing.Exact(was[kind]), pricing.Exact(is[kind])))
		}
	}
	return ui.Capital(cmp.Or(strings.Join(changes, ", "), "the four rates are the same"))
}

func exportCatalog(c *gin.Context) {
	v := visitOf(c)
	v.download(v.service.ExportCatalog(v.who))
}

func typedRates(field func(name string) string) pricing.TypedRates {
	return pricing.TypedRates{
		Input: field("input_per_million"), CacheRead: field("cache_read_per_million"),
		CacheWrite: field("cache_write_per_million"), Output: field("output_per_million"),
	}
}

// showExample prices exampleTurn at rates that are still being typed.
func showExample(c *gin.Context) {
	text := "An example cost appears here once every rate is a number."
	if rates, err := typedRates(c.Query).Parse(); err == nil {
		text = fmt.Sprintf("A turn of %s fresh tokens, %s cache reads and %s output tokens would cost %s.",
			ui.Count(exampleTurn.Fresh), ui.Count(exampleTurn.CacheRead), ui.Count(exampleTurn.Output), pricing.Exact(rates.Cost(exampleTurn)))
	}
	c.String(http.StatusOK, "%s", text)
}

// namedRate is one of a model's four rates. A nil rate is blank.
type namedRate struct {
	name, label string
	rate        *decimal.Decimal
}

// namedRates are all blank for nil.
func namedRates(r *pricing.Rates) []namedRate {
	all := []namedRate{{name: "input", label: "Input"}, {name: "cache_read", label: "Cache read"}, {name: "cache_write", label: "Cache write"}, {name: "output", label: "Output"}}
	if r != nil {
		all[0].rate = &r.Input
		all[1].rate = r.CacheRead
		all[2].rate = r.CacheWrite
		all[3].rate = &r.Output
	}
	return all
}

// field opens with the current rate, so that none goes blank by accident.
func (r namedRate) field() ui.Field {
	field := ui.Field{Name: r.name + "_per_million", Label: r.label, Mode: "decimal"}
	if strings.HasPrefix(r.name, "cache") {
		field.Placeholder = "Same as input"
	}
	if r.rate != nil {
		field.Value = strings.NewReplacer("$", "", ",", "").Replace(pricing.Exact(*r.rate))
	}
	return field
}

const ratesSaved = "Rates saved. They price the next request."

func setPrice(v *visit) (outcome, error) {
	_, err := v.service.SetPrice(v.who, v.seen(), v.subject(), typedRates(v.form))
	return notice(ratesSaved, err)
}

// editPrice saves the rates that were changed, beside the others as they are now.
// A revision covers only the override, and an import may have changed the list price under the form.
func editPrice(v *visit) (outcome, error) {
	posted := v.c.Request.PostForm
	typed := maps.Clone(posted)
	for _, current := range namedRates(v.price(v.subject()).Known()) {
		if field := current.field(); ui.Untouched(posted, field.Name) {
			typed.Set(field.Name, field.Value)
		}
	}
	_, err := v.service.SetPrice(v.who, v.seen(), v.subject(), typedRates(typed.Get))
	return notice(ratesSaved, err)
}

var pricingActions = joinActions(catalogActions, map[string]action{
	"set-price":   editPrice,
	"apply-rates": setPrice,
	"add-price": func(v *visit) (outcome, error) {
		_, err := v.service.AddPrice(v.who, v.seen(), v.form("model"), typedRates(v.form))
		return notice(ratesSaved, err)
	},
	"reset-price": func(v *visit) (outcome, error) {
		_, err := v.service.ResetPrice(v.who, v.seen(), v.subject())
		return notice("The override is removed.", err)
	},
	"set-baselines": func(v *visit) (outcome, error) {
		_, err := v.service.SetBaselines(v.who, v.seen(), pricing.Baselines{Comparison: v.form("comparison_model"), Reference: v.form("reference_model")})
		return notice("Models saved. They apply from the next request.", err)
	},
})

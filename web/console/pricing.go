package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"
	"github.com/shopspring/decimal"

	"launchpad/pricing"
	"launchpad/web/ui"
)

const examplePath = pricingPath + "/example"

// exampleTurn is typical of a coding agent: a long prompt, nearly all of it seen before.
var exampleTurn = pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}

func showPricing(v *visit) (templ.Component, error) {
	prices, err := v.Prices()
	return pricingPage(prices), err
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

var pricingActions = map[string]action{
	"set-price": func(v *visit) (outcome, error) {
		_, err := v.SetPrice(v.by(), v.subject(), typedRates(v.form), v.form("revision"))
		return notice("Rates saved. They price the next request.", err)
	},
	"reset-price": func(v *visit) (outcome, error) {
		_, err := v.ResetPrice(v.by(), v.subject(), v.form("revision"))
		return notice("Rates reset to the defaults.", err)
	},
}

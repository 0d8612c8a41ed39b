package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
)

// The ledger derives routing savings from gross, so each mechanism is worked out here afresh, from tokens and rates.
func TestTheThreeMechanismsSumExactlyToGross(t *testing.T) {
	b, random := newAutoBox(t, "on"), rand.New(rand.NewPCG(8, 6))
	prices := map[string][2]string{"small": {"0.037", "0.113"}, "coder": {"0.153", "0.611"}, "large": {"2.999999", "15.07"}}
	for model, rates := range prices {
		b.Admin(http.MethodPut, "/prices", map[string]string{"model": model, "input_per_million": rates[0], "cache_read_per_million": "0.001", "output_per_million": rates[1]})
	}
	for _, engine := range []*enginetest.Engine{b.small, b.engine, b.large} {
		engine.Script(func(r enginetest.Request) enginetest.Reply {
			n := enginetest.Tokens(r.Body)
			return enginetest.Reply{Text: []string{"2"}, Usage: &enginetest.Usage{Prompt: n, Cached: n / 3, Completion: 1 + n%17}}
		})
	}
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true}`)
	b.Admin(http.MethodPut, "/routing/classifier", `{"model":"small","confidence_floor_percent":0}`)
	b.Admin(http.MethodPut, "/aliases", `{"name":"either","models":["small","coder"]}`)
	b.mode("classifier", "on")
	list := func(model string, prompt, output int64) decimal.Decimal {
		charge := func(tokens int64, rate string) decimal.Decimal {
			return decimal.RequireFromString(rate).Mul(decimal.New(tokens, -6))
		}
		return charge(prompt, prices[model][0]).Add(charge(output, prices[model][1]))
	}
	pick := func(of ...string) string { return of[random.IntN(len(of))] }

	sums, escalated := map[string]decimal.Decimal{}, false
	for i := range 150 {
		if i == 75 {
			b.Admin(http.MethodPut, "/prices/baselines", `{"comparison_model":"","reference_model":"coder"}`)
		}
		text := pick("thanks", "prove it", "go on") + strings.Repeat(pick(" Now   do    it.\n\n\n\n\n", " Fine."), 40+random.IntN(2)+i/75*2)
		r := b.receipt(strings.Replace(auto("", text), "auto", pick("auto", "auto", "coder", "either"), 1), "X-Launchpad-Optimize", pick("on", "off"))
		prompt, output := r.Get("fresh_input_tokens").Int()+r.Get("cache_read_tokens").Int(), r.Get("output_tokens").Int()
		reference, removed := r.Get("reference_model").String(), r.Get("removed_tokens").Int()
		saved := map[string]decimal.Decimal{"compression": list(reference, removed, 0)}
		if r.Get("response_cache").Exists() {
			saved["response_cache"] = list(reference, prompt, output)
		} else {
			saved["routing"] = list(reference, prompt, output).Sub(list(r.Get("labels.model").String(), prompt, output))
		}
		saved["gross"] = decimal.Sum(saved["compression"], saved["response_cache"], saved["routing"])
		saved["net"] = saved["gross"].Sub(decimal.RequireFromString(r.Get("overhead").String()))
		for name, amount := range saved {
			equal(t, fmt.Sprint("request ", i, "'s ", name), r.Get(name+"_savings").String(), amount.String())
			sums[name] = sums[name].Add(amount)
		}
		escalated = escalated || saved["routing"].IsNegative()
	}

	equal(t, "a dearer model was chosen, and overhead spent", escalated && sums["net"].LessThan(sums["gross"]), true)
	for _, view := range []string{"step=day", "step=week", "step=month", "by=model"} {
		report := b.Admin(http.MethodGet, "/savings?range=30d&"+view, nil)
		for name, sum := range sums {
			var parts decimal.Decimal
			for _, part := range gjson.Get(report.Body, "[series,groups].@flatten").Array() {
				parts = parts.Add(decimal.RequireFromString(part.Get("savings." + name).String()))
			}
			equal(t, name+" is exercised", sum.IsZero(), false)
			equal(t, name+", "+view, [2]string{report.Get("savings." + name).String(), parts.String()}, [2]string{sum.String(), sum.String()})
		}
	}
}

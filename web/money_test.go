package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"launchpad/meter"
	"launchpad/pricing"
)

func (s *site) commit(row *meter.Row, model string, at time.Time) {
	row.ID, row.Outcome = meter.NewID(at), meter.Answered
	row.Labels[meter.Client], row.Labels[meter.Model] = "ci", model
	own := meter.NamedPrice{Model: model, Price: s.Book.Price(model)}
	row.Bill(own.Price, pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}, meter.Computed)
	row.Compare(meter.NamedPrice{Model: pricing.DefaultComparison, Price: s.Book.Price(pricing.DefaultComparison)}, own, nil)
	if err := s.Ledger.Commit(row); err != nil {
		s.t.Fatal(err)
	}
}

func TestSettingAMissingPriceReconcilesRowsAndLimits(t *testing.T) {
	const model = "openai/unheard-of"
	for way, set := range map[string][2]string{
		"override": {"PUT /prices", `{"model":"openai/unheard-of","input_per_million":"1","output_per_million":"10"}`},
		"import":   {"POST /prices/import?apply=true", "model,input_per_million,output_per_million\nopenai/unheard-of,1,10"},
	} {
		s := newSite(t)
		s.api(201, "POST /clients", `{"name":"ci"}`)
		s.api(200, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"5"}]}`)
		row := &meter.Row{Labels: meter.Labels{meter.Provider: "openai", meter.Place: meter.External}}
		s.commit(row, model, time.Now())
		s.want(s.api(200, "GET /usage", ""), "totals.pending_requests", "1", "savings.net", "null")
		s.want(s.api(200, "GET /prices", "").Get(`prices.#(awaited==true)`), "model", `"`+model+`"`, "source", `"unpriced"`)
		cookie := s.signIn()
		s.shows(s.page(cookie, "/usage"), "is partial", "The model has no price")
		s.shows(s.page(cookie, "/savings"), "The reference model of 1 request has no price")

		s.want(s.api(200, "POST /prices/import", "model,input_per_million,output_per_million\nopenai/unheard-of,7,7"+strings.Repeat("\n", 6<<20)), "applied", "false", "changes.#", "1")
		s.api(200, set[0], set[1])
		s.want(s.api(200, "GET /requests/"+row.ID.String(), ""), "status", `"reconciled"`, "estimated_cost", `"0.0106"`)
		s.want(s.api(200, "GET /clients/ci/limits", ""), "limits.0.used", `"0.0106"`)
		s.want(s.api(200, "GET /prices/history", ""), "changes.#", "1", "changes.0.action", `"`+way+`"`)
	}
}

func TestDemoTrafficCountsOnlyWhenAskedFor(t *testing.T) {
	s := newSite(t)
	s.commit(&meter.Row{}, "coder", time.Now())
	s.commit(&meter.Row{Labels: meter.Labels{meter.Traffic: meter.Demo}}, "coder", time.Now())
	for query, want := range map[string]string{"": "1", "traffic=Demo": "1", "traffic=all": "2", "by=traffic": "2"} {
		s.want(s.api(200, "GET /usage?"+query, ""), "totals.requests", want)
	}
	s.want(s.api(200, "GET /requests", ""), "requests.#", "1")
	for _, bad := range []string{"usage?traffic=test", "usage?place=cloud", "requests?limit=0", "requests?kind=odd", "requests?before=1", "usage/export?format=xlsx", "usage/export?by=team&kind=failed"} {
		s.api(422, "GET /"+bad, "")
	}
}

func TestReportsSayWhenTheyReachPastTheRows(t *testing.T) {
	s := newSite(t)
	s.commit(&meter.Row{}, "coder", time.Now().AddDate(0, 0, -10))
	s.commit(&meter.Row{}, "coder", time.Now())
	s.api(422, "PUT /retention", `{"days":0}`)
	s.want(s.api(200, "PUT /retention", `{"days":7}`), "days", "7")
	if err := s.Ledger.Expire(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	s.want(s.api(200, "GET /usage?by=client", ""), "totals.requests", "2", "incomplete", "")
	for _, path := range []string{"/usage?client=ci&by=application", "/requests"} {
		s.shows(s.api(200, "GET "+path, "").Get("incomplete").Str, "have expired")
	}
	export := func(query string) (lines int, header http.Header) {
		r := s.send("GET /api/v1/usage/export"+query, "", "Authorization", "Bearer "+adminToken)
		return strings.Count(r.Body.String(), "\n"), r.Header()
	}
	if lines, header := export("?format=jsonl"); lines != 1 || header.Get("X-Launchpad-Incomplete") == "" {
		t.Errorf("rows: %d lines, %v", lines, header)
	}
	if lines, header := export("?range=30d&step=day"); lines != 31 || header.Get("X-Launchpad-Incomplete") != "" {
		t.Errorf("days: %d lines, %v", lines, header)
	}
}

func TestBaselinesMustBePricedAndAreNotOverwrittenUnseen(t *testing.T) {
	s := newSite(t)
	seen := s.api(200, "GET /prices/baselines", "").Get("revision").Str
	s.api(422, "PUT /prices/baselines", `{"comparison_model":"openai/unheard-of"}`)
	s.want(s.api(200, "PUT /prices/baselines", `{"comparison_model":" OpenAI/GPT-5.4 ","reference_model":"coder"}`), "comparison_model", `"openai/gpt-5.4"`)
	s.api(409, "PUT /prices/baselines", `{"revision":"`+seen+`"}`)
	s.want(s.api(200, "PUT /prices/baselines", `{}`), "comparison_model", `"`+pricing.DefaultComparison+`"`, "reference_model", `""`)
}

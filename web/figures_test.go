package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/pricing"
)

// commitCompared records 1,000,000 fresh tokens of production traffic, and compares them with a reference model.
func (s *site) commitCompared(at time.Time, labels meter.Labels, price pricing.Price, reference meter.NamedPrice) {
	row := &meter.Row{ID: meter.NewID(at), Outcome: meter.Answered, Labels: labels}
	row.Labels[meter.Traffic] = meter.Production
	row.Bill(price, pricing.Tokens{Fresh: 1_000_000}, meter.Computed)
	row.Compare(reference, reference, nil)
	if err := s.Ledger.Commit(row); err != nil {
		s.t.Fatal(err)
	}
}

// spend records a request that costs $0.15, and would have cost $5 on the reference model.
func (s *site) spend(at time.Time, team, client, model string) {
	reference := meter.NamedPrice{Model: pricing.DefaultComparison, Price: s.Book.Price(pricing.DefaultComparison)}
	s.commitCompared(at, meter.Labels{meter.Team: team, meter.Client: client, meter.Model: model}, s.Book.Price("coder"), reference)
}

// export returns a file's name and its lines.
func (s *site) export(query string) (name string, lines []string) {
	response := s.send("GET /api/v1/usage/export?"+query, "", "Authorization", "Bearer "+adminToken)
	_, name, _ = strings.Cut(response.Header().Get("Content-Disposition"), "filename=")
	return name, strings.Split(strings.TrimSpace(response.Body.String()), "\n")
}

func TestAnExportHasEveryDimensionThatWasAskedForAndIsNamedForItsRange(t *testing.T) {
	s := newSite(t)
	day := time.Date(2026, 6, 10, 12, 0, 0, 0, s.Zone)
	for _, request := range [][2]string{{"Ops", "coder"}, {"Ops", "coder"}, {"Ops", "small"}, {"Dev", "coder"}} {
		s.spend(day, request[0], "ci", request[1])
	}
	name, lines := s.export("by=team&by=model&from=2026-06-01&to=2026-06-30")
	if name != "launchpad-usage-by-team-and-model-2026-06-01-to-2026-06-30.csv" || len(lines) != 4 {
		t.Fatalf("%s has %q", name, lines)
	}
	for i, start := range []string{"team,model,requests,", "Ops,coder,2,", "Dev,coder,1,", "Ops,small,1,"} {
		if !strings.HasPrefix(lines[i], start) {
			t.Errorf("line %d is %s, want %s", i+1, lines[i], start)
		}
	}
	if name, _ := s.export("to=2026-06-30"); name != "launchpad-requests-up-to-2026-06-30.csv" {
		t.Errorf("the name is %s", name)
	}
}

func TestExpiredRowsAreToldOfBeforeAnExportAndTheDailySumsAreWhole(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.spend(time.Now().AddDate(0, 0, -20), "", "ci", "coder")
	s.spend(time.Now(), "", "ci", "coder")
	s.shows(s.page(cookie, "/usage?range=30d"), "every request")
	s.api(200, "PUT /retention", `{"days":10}`)
	if err := s.Ledger.Expire(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/usage?range=30d", "/requests?range=30d"} {
		page := s.page(cookie, path)
		s.shows(page, "their rows have expired", "/usage/export?range=30d&amp;step=day")
		if strings.Contains(page, "every request") {
			t.Errorf("%s promises every request", path)
		}
	}
	if name, lines := s.export("range=30d"); !strings.HasSuffix(name, "-incomplete.csv") || len(lines) != 2 {
		t.Errorf("%s has %d lines", name, len(lines))
	}
	for _, query := range []string{"range=30d&step=day", "step=day"} {
		if _, lines := s.export(query); strings.Count(strings.Join(lines, "\n"), ",1,1000000,") != 2 {
			t.Errorf("the sums of %s are %q", query, lines)
		}
	}
}

func TestAnUnpricedRequestLeavesTheOtherSavingsAsPartial(t *testing.T) {
	s := newSite(t)
	unpriced := meter.NamedPrice{Model: "far/new"}
	s.spend(time.Now(), "", "ci", "coder")
	s.commitCompared(time.Now(), meter.Labels{meter.Model: unpriced.Model, meter.Place: meter.External}, unpriced.Price, unpriced)
	s.commitCompared(time.Now(), meter.Labels{meter.Model: "coder"}, s.Book.Price("coder"), unpriced)
	s.want(s.api(200, "GET /savings", "").Get("savings"), "on_box", `"4.85"`, "net", `"4.85"`, "partial", "true", "missing", "")
	s.want(s.api(200, "GET /savings?model=far/new", "").Get("savings"), "net", "null")
	s.shows(s.page(s.signIn(), "/savings"), "$4.85", "Partial: the reference model of 2 requests has no price")
}

func TestAClientThatIsMadeAgainInAnotherCaseKeepsItsUsage(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /clients", `{"name":"Bob"}`)
	s.api(201, "POST /clients/Bob/keys", "")
	s.spend(time.Now(), "", "Bob", "coder")
	s.api(204, "DELETE /clients/Bob", "")
	s.shows(s.page(cookie, "/usage"), `<option value="Bob">Bob (deleted)</option>`)

	s.api(201, "POST /clients", `{"name":"bob"}`)
	s.spend(time.Now(), "", "bob", "coder")
	s.want(s.api(200, "PUT /clients/bob/limits", `{"limits":[{"dimension":"cost","window":"month","amount":1}]}`), "limits.0.used", `"0.3"`)
	s.want(s.api(200, "GET /usage?client=bob&by=client", ""), "totals.estimated_cost", `"0.3"`, "groups.#.value", `["bob"]`)
	for _, path := range []string{"/clients", "/clients/bob"} {
		s.shows(s.page(cookie, path), `<data value="0.3" `)
	}
}

func TestALifetimeIsShownAsItWasTyped(t *testing.T) {
	for years, want := range map[string]string{"0.08333333": "1 month", "1": "1 year", "2.5": "30 months", "2.3": "2.3 years", "0.20833333": "2.5 months"} {
		if got := admin.DescribeLifetime(decimal.RequireFromString(years)); got != want {
			t.Errorf("%s years are %s, want %s", years, got, want)
		}
	}
}

func TestAReceiptsLinksKeepTheFiltersOfItsList(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.spend(time.Now().AddDate(0, 0, -20), "", "ci", "coder")
	receipt := "/requests/" + s.api(200, "GET /requests", "").Get("requests.0.id").Str
	s.shows(s.page(cookie, "/requests?range=30d&client=ci"), receipt+"?client=ci&amp;range=30d")
	s.shows(s.page(cookie, receipt+"?client=ci&range=30d"), `"/requests?client=ci&amp;range=30d"`, `"/requests?client=ci&amp;model=coder&amp;range=30d"`)
	s.shows(s.page(cookie, receipt), `"/requests?client=ci&amp;from=`)
}

func TestAStalePriceFormSavesOnlyTheRateThatWasChanged(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	const path, model = "/settings/pricing", pricing.DefaultComparison
	rates := func() gjson.Result { return s.api(200, "GET /prices?model="+model, "").Get("prices.0") }

	opened := s.page(cookie, path)
	s.api(200, "POST /prices/import?apply=true", "model,input_per_million,output_per_million\n"+model+",5,30\n")
	opened = s.submit(cookie, path, s.filled(opened, "set-price", model, "input_per_million", "4"))
	s.want(rates(), "input_per_million", `"4"`, "output_per_million", `"30"`)

	s.api(200, "PUT /prices", `{"model":"`+model+`","input_per_million":4,"output_per_million":40}`)
	refused := s.submit(cookie, path, s.filled(opened, "set-price", model, "input_per_million", "3"))
	s.shows(refused, "Someone else changed this")
	s.submit(cookie, path, s.filled(refused, "set-price", model))
	s.want(rates(), "input_per_million", `"3"`, "output_per_million", `"40"`, "cache_read_per_million", "null")
}

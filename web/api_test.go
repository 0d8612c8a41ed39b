package web_test

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/internal/admin"
)

func TestThePublicRoutesTakeTheirDocumentedBodies(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"ci"}`)
	secret := s.api(201, "POST /clients/ci/keys", `{"label":"laptop"}`).Get("secret").Str
	if caller, err := s.Directory.Authenticate(secret, time.Now()); err != nil || caller.Client != "ci" || !strings.HasPrefix(secret, "lp_") {
		t.Errorf("the key %q gives %v, %v", secret, caller, err)
	}
	s.use("ci", time.Now())
	s.use("other", time.Now())
	s.want(s.api(200, "GET /usage?client=ci", ""), "totals",
		`{"requests":1,"fresh_input_tokens":400,"cache_read_tokens":9600,"cache_write_tokens":0,"output_tokens":60,"estimated_cost":"0.00024","list_price":"0.001536"}`)
	s.want(s.api(200, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"5.00"}]}`),
		"limits.0.used", `"0.00024"`, "limits.0.remaining", `"4.99976"`)
	s.want(s.api(200, "PUT /prices", `{"model":"coder","input_per_million":"0.2","cache_read_per_million":"0.02","output_per_million":"1"}`),
		"cache_read_per_million", `"0.02"`, "cache_write_per_million", "null", "source", `"override"`)
	s.want(s.api(200, "GET /activity", ""), "events.#.action", `["price.update","limits.update","key.create","client.create"]`)
}

func TestEveryOperationRefusesAllButAnAdministrator(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"x"}`)
	clientKey := s.api(201, "POST /clients/x/keys", "").Get("secret").Str
	viewer := s.api(201, "POST /tokens", `{"name":"grafana","role":"viewer"}`).Get("secret").Str
	revoked := s.api(201, "POST /tokens", `{"name":"old","role":"admin"}`)
	s.api(204, "DELETE /tokens/"+revoked.Get("id").Str, "")
	cookie := s.signIn()
	events := s.api(200, "GET /activity", "").Raw

	operations := []string{"GET /api/v1/openapi.json"}
	for path, item := range s.api(200, "GET /openapi.json", "").Get("paths").Map() {
		for method := range item.Map() {
			operations = append(operations, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"))
		}
	}
	if len(operations) < 30 {
		t.Fatalf("the document has only %v", operations)
	}
	for _, op := range operations {
		for _, header := range [][]string{
			nil, {"Authorization", "Bearer "}, {"Authorization", "Bearer " + clientKey}, {"X-Api-Key", clientKey},
			{"Authorization", "Bearer " + revoked.Get("secret").Str}, {"Cookie", cookie},
		} {
			if got := s.send(op, "{}", header...).Code; got != 401 {
				t.Errorf("%s with %q: got %d", op, header, got)
			}
		}
		got := s.send(op, "{}", "Authorization", "bearer "+viewer).Code
		allowed := []int{403}
		// A viewer's read may find nothing named x, or lack a parameter. Only a captured turn is kept from them.
		if strings.HasPrefix(op, "GET ") && op != "GET /api/v1/captured-turns/x" {
			allowed = []int{200, 404, 422}
		}
		if !slices.Contains(allowed, got) {
			t.Errorf("%s by a viewer: got %d, want one of %d", op, got, allowed)
		}
	}
	if s.api(200, "GET /activity", "").Raw != events {
		t.Error("a refused request changed something")
	}
}

func TestAnUnsetAdminTokenOpensNothing(t *testing.T) {
	s := newSite(t, func(s *site) { s.served.Gate = admin.NewGate(s.Directory, "") })
	for _, header := range []string{"", "Bearer", "Bearer  "} {
		if got := s.send("GET /api/v1/clients", "", "Authorization", header).Code; got != 401 {
			t.Errorf("%q: got %d", header, got)
		}
	}
}

func TestAnyNameWorksInAPathAndAQuery(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"<script>", "=1+1", "a/b c", "a+b/c+d", "100%", "%2F", "x?y#z", "../keys", "名前", "ann@example.com", `a\b`, "a;b"} {
		s.api(201, "POST /clients", fmt.Sprintf(`{"name":%q}`, name))
		s.use(name, time.Now())
		if got := s.api(201, "POST /clients/"+url.PathEscape(name)+"/keys", "{}").Get("client").Str; got != name {
			t.Errorf("the key of %q went to %q", name, got)
		}
		s.want(s.api(200, "GET /usage?client="+url.QueryEscape(name), ""), "totals.requests", "1")
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"ci"}`)
	for _, c := range []struct {
		status             int
		request, body, why string
	}{
		{409, "POST /clients", `{"name":" CI "}`, "already exists"},
		{422, "POST /clients", `{"title":"x"}`, "title"},
		{400, "POST /clients", `{"name":`, "JSON"},
		{413, "POST /clients", `{"name":"` + strings.Repeat("x", 2<<20) + `"}`, "too large"},
		{422, "POST /clients", `{"name":"x","models":["codr"]}`, "codr"},
		{404, "POST /clients/nobody/keys", `{}`, "nobody"},
		{422, "POST /clients/ci/keys", `{"expires":"2001-01-01T00:00:00Z"}`, "in the past"},
		{409, "PATCH /clients/ci", `{"weight":2,"revision":7}`, "someone else"},
		{404, "PUT /clients/nobody/limits", `{"limits":[]}`, "nobody"},
		{422, "PUT /clients/ci/limits", `{}`, "limits"},
		{422, "PUT /clients/ci/limits", `{"limits":null}`, "limits"},
		{422, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"year","amount":"1"}]}`, "limits[0].window"},
		{422, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"1","target":"model:codr"}]}`, "codr"},
		{422, "PUT /prices", `{"model":"coder","input_per_million":"1,500","output_per_million":"1"}`, "ambiguous"},
		{422, "PUT /prices", `{"model":"coder","input_per_million":"1","output_per_million":-1}`, "negative"},
		{422, "PUT /prices", `{"model":"codr","input_per_million":"1","output_per_million":"1"}`, "codr"},
		{409, "PUT /prices", `{"model":"coder","input_per_million":"1","output_per_million":"1","revision":"old"}`, "someone else"},
		{422, "GET /usage?cleint=ci", "", "cleint"},
		{422, "GET /usage?client=a&client=b", "", "more than once"},
		{422, "GET /usage?from=2026-02-30", "", "not a date"},
		{422, "GET /usage?from=2026-02-03&to=2026-02-01", "", "ends before"},
		{422, "GET /usage?from=0001-01-02&step=minute", "", "longer step"},
	} {
		if got := s.api(c.status, c.request, c.body).Raw; !strings.Contains(got, c.why) {
			t.Errorf("%s: %.300s does not say %q", c.request, got, c.why)
		}
	}
	s.want(s.api(200, "GET /activity", ""), "events.#", "1")
}

func TestRatesKeepEveryDigitAndBlankApartFromZero(t *testing.T) {
	s := newSite(t)
	s.want(s.api(200, "PUT /prices", `{"model":"coder","input_per_million":1000.000000000000001,"cache_read_per_million":"0","cache_write_per_million":null,"output_per_million":" $0,15 "}`),
		"input_per_million", `"1000.000000000000001"`, "cache_read_per_million", `"0"`, "cache_write_per_million", "null", "output_per_million", `"0.15"`)
	s.want(s.api(200, "DELETE /prices?model=coder", ""), "source", `"default"`, "cache_read_per_million", `"0.015"`)
}

func TestDaysAreThoseOfTheConfiguredZone(t *testing.T) {
	s := newSite(t)
	for _, at := range []string{"2026-02-28T14:59:59Z", "2026-02-28T15:00:00Z", "2026-03-02T14:59:59Z", "2026-03-02T15:00:00Z"} {
		s.use("ci", must(time.Parse(time.RFC3339, at)))
	}
	s.want(s.api(200, "GET /usage?from=2026-03-01&to=2026-03-02&step=day&by=team&without=user", ""),
		"totals.requests", "2", "series.#.requests", "[1,1]", "groups.#.requests", "[2]")
	s.want(s.api(200, "GET /usage?from=0001-01-01&to=9999-12-31", ""), "totals.requests", "4")
}

func TestDeletingAClientDropsItsLimitsAndKeepsItsUsage(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"ci"}`)
	s.api(200, "PUT /limits", `{"scope":"client","name":"CI","limits":[{"dimension":"requests","window":"day","amount":10}]}`)
	s.want(s.api(200, "GET /limits", ""), "limits.#.name", `["ci"]`)
	s.use("ci", time.Now())
	s.api(204, "DELETE /clients/ci", "")
	s.want(s.api(200, "GET /limits", ""), "limits", "[]")
	s.want(s.api(200, "GET /usage?client=ci", ""), "totals.requests", "1")
}

func TestMoneyIsDescribedAsText(t *testing.T) {
	s := newSite(t)
	s.want(s.api(200, "GET /openapi.json", "").Get("components.schemas"),
		"MeterTotals.properties.estimated_cost.type", `"string"`, "AdminModelPrice.properties.cache_read_per_million.type", `["string","null"]`)
}

// The list was taken from the first release's document. Programs are generated from it, so lines may only be added.
func TestReleasedOperationsKeepTheirIDsAndStatuses(t *testing.T) {
	paths := newSite(t).api(200, "GET /openapi.json", "").Get("paths").Map()
	for line := range strings.Lines(string(must(os.ReadFile("testdata/operations.txt")))) {
		fields := strings.Fields(line)
		method, path, id, status := fields[0], fields[1], fields[2], fields[3]
		op := paths[path].Get(strings.ToLower(method))
		if op.Get("operationId").Str != id || !op.Get("responses."+status).Exists() {
			t.Errorf("%s %s is now %s, with the statuses %s", method, path, op.Get("operationId"), op.Get("responses.@keys"))
		}
	}
}

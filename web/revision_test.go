package web_test

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/store/storetest"
)

// A revisedChange is an operation that takes If-Match, with two bodies that differ, and where its revision is read.
type revisedChange struct {
	request, first, second string
	// read is a path whose ETag is the revision, or a path, a space and the place of the revision in its body.
	read string
}

const (
	dollarsADay = `{"dimension":"cost","window":"day","amount":"%d"}`
	ciLimit     = `{"scope":"client","name":"ci"`
	rates       = `{"model":"coder","input_per_million":"%d","output_per_million":"1"}`
)

func numbered(request, format, read string) revisedChange {
	return revisedChange{request, fmt.Sprintf(format, 1), fmt.Sprintf(format, 2), read}
}

// revisedChanges run in order, since the later ones remove what the earlier ones make.
var revisedChanges = []revisedChange{
	numbered("PATCH /clients/ci", `{"weight":%d}`, "/clients/ci"),
	{"PUT /teams/ml", `{"share_cache":true}`, `{}`, "/teams teams.0.revision"},
	{"PATCH /administrators/abe", `{"role":"admin"}`, `{"role":"viewer"}`, "/administrators administrators.0.revision"},
	numbered("PUT /clients/ci/limits", `{"limits":[`+dollarsADay+`]}`, "/clients/ci/limits"),
	numbered("PUT /limits", ciLimit+`,"limits":[`+dollarsADay+`]}`, "/limits?scope=client&name=CI"),
	numbered("POST /limits", ciLimit+`,"limit":`+dollarsADay+`}`, "/clients/ci/limits"),
	numbered("POST /limits/raise", ciLimit+`,"by":"%d"}`, "/clients/ci/limits"),
	{"POST /limits/end-raise", ciLimit + "}", "", "/clients/ci/limits"},
	{"POST /limits/remove", ciLimit + "}", "", "/clients/ci/limits"},
	numbered("PUT /sso", `{"token_minutes":1%d}`, "/sso"),
	{"PUT /enforcement", `{"enforced":false}`, `{"enforced":true}`, "/enforcement"},
	numbered("PUT /default-policy", `{"limits":[`+dollarsADay+`]}`, "/default-policy"),
	numbered("POST /default-policy/limits", dollarsADay, "/default-policy"),
	{"POST /default-policy/limits/remove", "{}", "", "/default-policy"},
	numbered("PUT /policy", `{"limits":[`+dollarsADay+`]}`, "/policy"),
	numbered("PATCH /policy", `{"models":["lan/m%d"]}`, "/policy"),
	numbered("POST /policy/limits", dollarsADay, "/policy"),
	{"POST /policy/limits/remove", "{}", "", "/policy"},
	numbered("PUT /teams/ml/policy", `{"limits":[`+dollarsADay+`]}`, "/teams/ml/policy"),
	numbered("PATCH /teams/ml/policy", `{"models":["lan/m%d"]}`, "/teams/ml/policy"),
	numbered("POST /teams/ml/policy/limits", dollarsADay, "/teams/ml/policy"),
	{"POST /teams/ml/policy/limits/remove", "{}", "", "/teams/ml/policy"},
	numbered("PUT /teams/ml/tier-map", `{"rules":[{"pattern":"p%d","model":"lan/a"}]}`, "/teams/ml/tier-map"),
	numbered("PUT /alerts/thresholds", `{"thresholds":[%d]}`, "/alerts/settings"),
	numbered("PUT /alerts/webhook", `{"url":"http://127.0.0.1/%d"}`, "/alerts/settings"),
	{"DELETE /alerts/webhook", "", "", "/alerts/settings"},
	numbered("PUT /alerts/channels/ops", `{"kind":"slack","url":"http://127.0.0.1/%d"}`, "/alerts/channels channels.0.revision"),
	{"DELETE /alerts/channels/ops", "", "", "/alerts/channels channels.0.revision"},
	numbered("PUT /alerts/mail", `{"host":"smtp%d.example.com","from":"box@example.com"}`, "/alerts/mail"),
	{"DELETE /alerts/mail", "", "", "/alerts/mail"},
	numbered("PUT /prices", rates, "/prices prices.0.revision"),
	{"PUT /prices/baselines", `{"reference_model":"coder"}`, `{"comparison_model":"coder"}`, "/prices/baselines"},
	{"DELETE /prices?model=coder", "", "", "/prices prices.0.revision"},
	numbered("PUT /gpus/cost/figures", `{"electricity_per_kwh":%d,"hardware_price":1,"lifetime_years":1}`, "/gpus/cost/figures"),
	{"DELETE /gpus/cost/figures", "", "", "/gpus/cost/figures"},
	{"PUT /guard", `{"cards":true}`, `{"refuse":true}`, "/guard"},
	numbered("PUT /teams/ml/guard", `{"patterns":[{"name":"code name","text":"Zeus %d"}]}`, "/teams/ml/guard"),
	numbered("PUT /retention", `{"days":%d}`, "/retention"),
	numbered("PUT /response-cache", `{"enabled":true,"ttl_minutes":%d}`, "/response-cache"),
	numbered("PUT /tier-map", `{"rules":[{"pattern":"p%d","model":"lan/a"}]}`, "/tier-map"),
	numbered("PUT /clients/ci/tier-map", `{"rules":[{"pattern":"p%d","model":"lan/a"}]}`, "/clients/ci/tier-map"),
	numbered("PUT /aliases", `{"name":"smart","models":["lan/m%d"]}`, "/aliases revisions.smart"),
	{"DELETE /aliases/smart", "", "", "/aliases revisions.smart"},
	numbered("PUT /routing/models", `{"model":"lan/m%d","tier":"basic"}`, "/routing"),
	{"PUT /routing/mode", `{"mechanism":"routing","mode":"shadow"}`, `{"mechanism":"routing","mode":"off"}`, "/routing"},
	numbered("PUT /routing/rules", `{"rules":[{"name":"r%d","tier":"basic"}]}`, "/routing"),
	numbered("PUT /routing/classifier", `{"model":"","confidence_floor_percent":%d}`, "/routing"),
	{"DELETE /routing/models/lan%2Fm1", "", "", "/routing"},
	{"PUT /egress", `{"stopped":true}`, `{"stopped":false}`, "/providers stopped_revision"},
	numbered("PATCH /providers/lan", `{"models":["m%d"]}`, "/providers/lan"),
	{"DELETE /providers/lan/clients/ci", "", "", "/clients/ci"},
	{"PUT /providers/lan/clients/ci", "", "", "/clients/ci"},
	{"DELETE /providers/lan", "", "", "/providers/lan"},
	{"DELETE /clients/ci", "", "", "/clients/ci"},
	{"DELETE /teams/ml", "", "", "/teams teams.0.revision"},
}

func (s *site) sendIfMatch(pattern, body, revision string) *httptest.ResponseRecorder {
	return s.send(strings.Replace(pattern, " ", " /api/v1", 1), body, "Authorization", "Bearer "+adminToken, "If-Match", revision)
}

func (s *site) revision(read string) string {
	path, place, inBody := strings.Cut(read, " ")
	if inBody {
		return s.api(200, "GET "+path, "").Get(place).String()
	}
	return s.sendIfMatch("GET "+path, "", "").Header().Get("ETag")
}

func TestEveryChangeChecksItsRevisionAndIsOneTransactionWithItsEvent(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /providers", `{"name":"lan","base_url":"http://127.0.0.1/v1"}`)
	s.api(201, "POST /teams", `{"name":"ml"}`)
	s.api(201, "POST /clients", `{"name":"ci","team":"ml"}`)
	s.api(201, "POST /administrators", `{"name":"abe","role":"viewer"}`)
	s.api(200, "PUT /aliases", `{"name":"smart","models":["lan/a"]}`)
	s.api(200, "PUT /alerts/channels/ops", `{"kind":"slack","url":"http://127.0.0.1/"}`)
	newestEvent := func() int64 { return s.api(200, "GET /activity", "").Get("events.0.id").Int() }
	for _, c := range revisedChanges {
		seen := s.revision(c.read)
		commits := storetest.Commits(t, s.DB)
		event := newestEvent()
		if got := s.sendIfMatch(c.request, c.first, `"999"`); got.Code != 412 || !strings.Contains(got.Body.String(), "someone else") {
			t.Errorf("%s from another revision: got %d %s", c.request, got.Code, got.Body)
		}
		done := s.sendIfMatch(c.request, c.first, seen)
		if done.Code/100 != 2 {
			t.Fatalf("%s from %s: got %d %s", c.request, seen, done.Code, done.Body)
		}
		if took := storetest.Commits(t, s.DB) - commits; took != 1 || newestEvent() == event {
			t.Errorf("%s took %d transactions, and logged %d events", c.request, took, newestEvent()-event)
		}
		if c.second == "" {
			continue
		}
		if got := s.sendIfMatch(c.request, c.second, seen).Code; got != 412 {
			t.Errorf("%s a second time from %s: got %d", c.request, seen, got)
		}
		if got := s.sendIfMatch(c.request, c.second, cmp.Or(done.Header().Get("ETag"), s.revision(c.read))); got.Code/100 != 2 {
			t.Errorf("%s from its own answer: got %d %s", c.request, got.Code, got.Body)
		}
	}
}

func TestEveryOperationThatTakesIfMatchIsTested(t *testing.T) {
	// The first four need an engine, so test/e2e has them. The fifth shares its code with PUT /prices. The last is tested below.
	tested := []string{"POST /models", "POST /model-attachments", "DELETE /models/x", "PUT /default-model", "POST /gpus/cost/apply", "PUT /vision"}
	for _, c := range revisedChanges {
		request, _, _ := strings.Cut(c.request, "?")
		tested = append(tested, request)
	}
	for path, item := range newSite(t).api(200, "GET /openapi.json", "").Get("paths").Map() {
		for method, op := range item.Map() {
			if !op.Get(`parameters.#(name=="If-Match")`).Exists() {
				continue
			}
			pattern := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, "/api/v1"), "[^/]+")
			if !slices.ContainsFunc(tested, regexp.MustCompile("^"+pattern+"$").MatchString) || !op.Get("responses.412").Exists() {
				t.Errorf("%s %s is not tested, or does not describe its 412", method, path)
			}
		}
	}
}

func TestTheVisionModelChecksItsRevision(t *testing.T) {
	s := newSite(t, withDeployments)
	s.apply("", `models: [{name: eyes, url: "http://127.0.0.1:1", vision: true}]`)
	seen := s.revision("/vision")
	for _, want := range []int{200, 412} {
		if got := s.sendIfMatch("PUT /vision", `{"model":"eyes"}`, seen); got.Code != want {
			t.Errorf("got %d %s, want %d", got.Code, got.Body, want)
		}
	}
}

func TestIfMatchIsNeverIgnored(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		request, body, header string
		status                int
	}{
		{"POST /teams", `{"name":"ml"}`, `"1"`, 422},
		{"PUT /retention", `{"days":1}`, `"1", "2"`, 422},
		{"PUT /retention", `{"days":1}`, `""`, 422},
		{"PUT /retention", `{"days":1}`, `W/"unset"`, 200},
		{"PUT /retention", `{"days":2}`, `*`, 200},
		{"PUT /retention", `{"days":3}`, `unset`, 412},
	} {
		if got := s.sendIfMatch(c.request, c.body, c.header); got.Code != c.status {
			t.Errorf("%s with %s: got %d %s", c.request, c.header, got.Code, got.Body)
		}
	}
}

func TestAClientComesAndGoesWithItsLimitsInOneTransaction(t *testing.T) {
	s := newSite(t)
	s.api(200, "POST /default-policy/limits", fmt.Sprintf(dollarsADay, 5))
	for _, c := range []struct {
		status                int
		request, body, owners string
	}{
		{201, "POST /clients", `{"name":"ci"}`, `["ci"]`},
		{200, "POST /client-imports", "name,team\nann,ml\n", `["ann","ci"]`},
		{204, "DELETE /clients/ci", "", `["ann"]`},
	} {
		before := storetest.Commits(t, s.DB)
		s.api(c.status, c.request, c.body)
		if took := storetest.Commits(t, s.DB) - before; took != 1 {
			t.Errorf("%s took %d transactions", c.request, took)
		}
		s.want(s.api(200, "GET /limits", ""), "limits.#.name", c.owners)
	}
}

package web_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine"
	"launchpad/engine/deploy"
	routing "launchpad/internal/route"
	"launchpad/internal/store/storetest"
)

// companyFile names, in one file, things that the same file makes.
const companyFile = `
providers:
  - {name: Acme, base_url: "http://127.0.0.1:1", key: sk-very-secret, models: [big, small]}
models:
  - {name: lan, url: "http://127.0.0.1:1", api_key: engine-secret}
default_model: lan
prices:
  - {model: acme/big, input_per_million: 3.00, output_per_million: 15}
  - {model: lan, input_per_million: 0.1, cache_read_per_million: 0, output_per_million: 0.4}
aliases:
  - {name: smart, models: [lan, acme/big], when: [down]}
tier_map:
  - {pattern: claude-opus-*, model: smart, thinking: off}
auto_routing:
  modes: {routing: on}
  models: [{model: lan, tier: basic}, {model: acme/big, tier: advanced}]
  rules: [{name: ann, tier: advanced, client: ANN}]
policy:
  limits: [{dimension: concurrency, amount: 4}]
default_policy:
  limits: [{dimension: requests, window: minute, amount: 60}]
teams:
  - name: Payments
    limits: [{dimension: cost, window: month, amount: "1,000.50"}]
    policy:
      models: [lan, acme/big]
      providers: [acme]
      limits: [{dimension: cost, window: month, amount: 50, target: "provider:ACME"}]
    tier_map: [{pattern: "*", model: acme/*}]
  - {name: "no", cost_centre: " 4711 "}
clients:
  - {name: ann, team: payments, weight: 2, limits: [{dimension: tokens, window: day, amount: 5000, action: warn}]}
  - {name: "007", team: "no", providers: [acme], suspended: yes, suspended_reason: "left: #1"}
  - {name: "null", tier_map: [{pattern: x, model: lan}]}
limits:
  - {scope: appliance, limits: [{dimension: cost, window: day, amount: 200, basis: list}]}
  - {scope: user, name: Ann@example.com, limits: [{dimension: requests, window: hour, amount: 9}]}
`

// withDeployments lets a site store models with their secrets, and route to them.
func withDeployments(s *site) {
	fleet := must(engine.NewFleet(engine.Options{StateDir: s.t.TempDir(), Log: s.Log}))
	s.t.Cleanup(fleet.Close)
	s.Router = must(routing.Open(s.DB, fleet, s.Providers))
	s.Registry = must(deploy.Open(deploy.Deps{
		Log: s.Log, DB: s.DB, Vault: s.Providers, Fleet: fleet, HasGPU: func() bool { return false }, SetDefault: s.Router.SetDefault,
	}))
}

// exported is the whole file, which s.api would read as JSON.
func (s *site) exported() string {
	return s.send("GET /api/v1/settings.yaml", "", "Authorization", "Bearer "+adminToken).Body.String()
}

func (s *site) apply(query, file string) gjson.Result {
	s.t.Helper()
	return s.api(200, "POST /settings/apply?"+query, file)
}

func TestAFileIsAppliedInOneTransactionAndDoesNothingTheSecondTime(t *testing.T) {
	s := newSite(t, withDeployments)
	empty := s.exported()
	planned := s.apply("dry_run=true", companyFile)
	if s.exported() != empty || s.api(200, "GET /activity", "").Get("events.#").Int() != 0 {
		t.Fatal("a dry run changed something")
	}
	commits := storetest.Commits(t, s.DB)
	s.want(s.apply("", companyFile), "changes", planned.Get("changes").Raw)
	if took := storetest.Commits(t, s.DB) - commits; took != 1 {
		t.Errorf("it took %d transactions", took)
	}
	events := s.api(200, "GET /activity", "")
	s.want(events, "events.0.action", `"settings.apply"`)
	s.want(s.api(200, "GET /clients/ann/limits", ""), "limits.#.amount", `["5000","50","4"]`)
	s.want(s.api(200, "GET /clients/ann/allowed", ""), "providers", `["acme"]`)
	s.want(s.api(200, "GET /limits?scope=team&name=Payments", ""), "limits.0.amount", `"1000.5"`)

	exported := s.exported()
	for _, file := range []string{companyFile, exported, strings.ReplaceAll("\ufeff"+exported, "\n", "\r\n")} {
		s.want(s.apply("prune=true", file), "changes", "[]")
	}
	s.want(s.api(200, "GET /activity", ""), "events", events.Get("events").Raw)
	for _, text := range []string{exported, planned.Raw, events.Raw} {
		if strings.Contains(text, "-secret") {
			t.Errorf("a secret shows in %s", text)
		}
	}

	other := newSite(t, withDeployments)
	other.shows(other.api(422, "POST /settings/apply", exported).Raw, "${MODEL_LAN_API_KEY} is not set")
	other.apply("", strings.NewReplacer("${PROVIDER_ACME_KEY}", "sk-2", "${MODEL_LAN_API_KEY}", "key-2").Replace(exported))
	if got := other.exported(); got != exported {
		t.Errorf("another box exports\n%s\nand not\n%s", got, exported)
	}

	s.apply("prune=true", empty)
	if got := s.exported(); got != empty {
		t.Errorf("pruning everything leaves\n%s", got)
	}
}

func TestABadFileChangesNothingAndSaysWhere(t *testing.T) {
	s := newSite(t, withDeployments)
	s.apply("", companyFile)
	before := s.exported()
	// Each edit comes with a good one in an earlier section, which must not be stored either.
	file := strings.Replace(before, "input_per_million: \"3\"", "input_per_million: 4", 1)
	for _, c := range []struct{ old, edit, why string }{
		{"weight: 2", "wieght: 2", "clients[1].wieght: no such setting"},
		{"weight: 2", "weight: 5000", `clients["ann"].weight`},
		{"team: Payments", "team: Paymnets", `there is no team named "Paymnets"`},
		{`amount: "5000"`, "amount: lots", `clients["ann"].limits[0].amount`},
		{`name: "007"`, "name: ANN", "is listed twice"},
		{"  - name: Payments", "  - name: Billing", `names the team "Payments", which would be gone`},
		{"  - name: smart", "  - name: clever", `names the model or alias "smart", which would be gone`},
		{"models: [big, small]", "models: [small]", `"acme/big", which would be gone`},
		{"base_url: http://127.0.0.1:1/v1", "base_url: http://127.0.0.1:2/v1", "never sent to a new address"},
		{"url: http://127.0.0.1:1\n", "url: http://127.0.0.1:2\n", "no key for this model at this address"},
		{"engine: attached", "engine: attached\n    binary: /bin/true", "only in the config file"},
		{"scope: user", "scope: key", "keys are not in the file"},
		{"version: 1", "version: 2", "reads only version 1"},
		{"\nclients:", "\n\tclients:", "tabs"},
		{file, "# nothing\n", "no settings"},
	} {
		if !strings.Contains(file, c.old) {
			t.Fatalf("%q is not in\n%s", c.old, file)
		}
		got := s.send("POST /api/v1/settings/apply?prune=true", strings.Replace(file, c.old, c.edit, 1), "Authorization", "Bearer "+adminToken)
		if detail := gjson.Get(got.Body.String(), "detail").Str; got.Code/100 != 4 || !strings.Contains(detail, c.why) {
			t.Errorf("%q: got %d %s, want %q", c.edit, got.Code, detail, c.why)
		}
		if s.exported() != before {
			t.Fatalf("%q changed something", c.edit)
		}
	}
}

func TestAFileLeavesAloneWhatItDoesNotSpeakOf(t *testing.T) {
	s := newSite(t, withDeployments)
	s.apply("", companyFile)
	extra := s.member("Payments", "extra")
	s.api(200, "PATCH /clients/ann", `{"suspended":true}`)
	s.api(200, "POST /limits/raise", `{"scope":"client","name":"ann","dimension":"tokens","by":"7"}`)
	s.api(200, "POST /limits/raise", `{"scope":"client","name":"ann","dimension":"cost","by":"8"}`)

	s.want(s.apply("", companyFile), "changes", "[]")
	s.want(s.apply("prune=true", "aliases: [{name: smart, models: [lan]}]"), "changes.#.action", `["alias.update"]`)
	extra()
	s.apply("", strings.Replace(companyFile, "amount: 5000", "amount: 6000", 1))
	s.want(s.api(200, "GET /clients/ann/limits", ""), "limits.#.remaining", `["6007","58","4"]`)
	s.want(s.api(200, "GET /clients/ann", ""), "suspended", "true")

	s.want(s.apply("prune=true", strings.Replace(companyFile, "amount: 5000", "amount: 6000", 1)), `changes.#(action=="client.delete")#.target`, `["extra"]`)
}

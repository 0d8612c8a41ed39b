package web_test

import (
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/internal/access"
	"launchpad/meter"
	"launchpad/pricing"
)

// These tests find routes in the OpenAPI document and in the router, and pages by
// their links, so they cover a new one without being told of it.

// otherMark is in every name that belongs to the other team, and otherTokens is the size of its one request.
const (
	otherMark   = "zother"
	otherTokens = 7_654_321
)

// twoTeams is a box on which one lead has the teams Payments and Search, and not the other team.
type twoTeams struct {
	*site
	token, cookie string
	// ours and theirs have a name of each kind, by the word that a path or a field has for it.
	ours, theirs map[string]string
}

func newTwoTeams(t *testing.T) *twoTeams {
	s := &twoTeams{site: newSite(t)}
	s.addProvider("acme")
	s.ours = s.addTeam("Payments", "ann", 400)
	s.addTeam("Search", "sam", 100)
	s.theirs = s.addTeam(otherMark+"-team", otherMark+"-client", otherTokens)
	s.member(otherMark+"-team", otherMark+"-deleted")
	s.api(204, "DELETE /clients/"+otherMark+"-deleted", "")
	s.api(201, "POST /tokens", `{"name":"`+otherMark+`-token","role":"lead","teams":["`+otherMark+`-team"]}`)

	s.token = s.api(201, "POST /tokens", `{"name":"lee","role":"lead","teams":["payments","Search"]}`).Get("secret").Str
	must(s.Directory.CreateAdmin("admin", "lee", access.RoleLead, "Payments", "Search"))
	cookie := s.setPassword(must(s.Directory.PasswordLink("admin", "lee", time.Now())))
	s.cookie = cookie.Name + "=" + cookie.Value
	if err := s.Enforcer.Recount(time.Now()); err != nil {
		t.Fatal(err)
	}
	var watching sync.WaitGroup
	watching.Go(func() { s.Alerts.Run(t.Context()) })
	t.Cleanup(watching.Wait)
	for deadline := time.Now().Add(5 * time.Second); !strings.Contains(s.api(200, "GET /alerts", "").Raw, otherMark); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the other team's limit raised no alert")
		}
	}
	return s
}

// addTeam makes a team with a budget, a policy and a client, who has a key, limits, a tier map and a request.
func (s *twoTeams) addTeam(team, client string, tokens int64) map[string]string {
	user := client + "@example.com"
	s.api(201, "POST /teams", `{"name":"`+team+`"}`)
	s.api(201, "POST /clients", `{"name":"`+client+`","team":"`+team+`","providers":["acme"]}`)
	key := s.api(201, "POST /clients/"+client+"/keys", `{"label":"`+client+`-laptop","user":"`+user+`"}`).Get("id").Str
	s.api(201, "POST /clients/"+client+"/key-links", "")

	row := &meter.Row{ID: meter.NewID(time.Now()), Outcome: meter.Answered, Rates: s.Book.Price("coder").Rates}
	row.Labels = meter.Labels{meter.Team: team, meter.Client: client, meter.Key: key, meter.User: user, meter.Model: "acme/" + client}
	for _, d := range []meter.Dimension{meter.Agent, meter.Application, meter.Environment, meter.EndUser, meter.Conversation} {
		row.Labels[d] = client + "-" + d.String()
	}
	row.Price(pricing.Tokens{Fresh: tokens}, meter.Computed)
	if err := s.Ledger.Commit(row); err != nil {
		s.t.Fatal(err)
	}
	for scope, name := range map[string]string{"team": team, "client": client, "key": key, "user": user} {
		s.api(200, "POST /limits", `{"scope":"`+scope+`","name":"`+name+`","limit":`+monthly("1")+`}`)
	}
	s.api(200, "POST /teams/"+team+"/policy/limits", `{"dimension":"concurrency","amount":"3"}`)
	for _, path := range []string{"/teams/" + team, "/clients/" + client} {
		s.api(200, "PUT "+path+"/tier-map", `{"rules":[{"pattern":"`+client+`-*","model":"acme/big"}]}`)
	}
	return map[string]string{"team": team, "client": client, "key": key, "user": user, "request": row.ID.String(), "conversation": row.Labels[meter.Conversation]}
}

func (s *twoTeams) asLead(pattern, body string) *httptest.ResponseRecorder {
	return s.send(pattern, body, "Authorization", "Bearer "+s.token, "Cookie", s.cookie, "Sec-Fetch-Site", "same-origin")
}

func (s *twoTeams) leadAPI(status int, pattern, body string) gjson.Result {
	s.t.Helper()
	got := s.asLead(strings.Replace(pattern, " ", " /api/v1", 1), body)
	if got.Code != status {
		s.t.Errorf("%s %s: got %d %s, want %d", pattern, body, got.Code, got.Body, status)
	}
	return gjson.Parse(got.Body.String())
}

// checkShowsNothing fails if an answer has anything of the other team's but the name that was sent.
func (s *twoTeams) checkShowsNothing(request, sent string, got *httptest.ResponseRecorder) {
	s.t.Helper()
	shown := got.Body.String()
	if sent != "" {
		escaped := url.QueryEscape(sent)
		shown = strings.NewReplacer(sent, "", escaped, "", url.QueryEscape(escaped), "").Replace(shown)
	}
	// The other team's request shows in a sum by the digits that our own small ones do not change.
	for _, secret := range []string{otherMark, s.theirs["key"], s.theirs["request"], ":7654", ",7654", "7,654,"} {
		if at := strings.Index(shown, secret); at >= 0 {
			s.t.Errorf("%s shows %s", request, shown[max(0, at-80):min(len(shown), at+80)])
		}
	}
	if got.Code >= http.StatusInternalServerError {
		s.t.Errorf("%s: got %d", request, got.Code)
	}
}

// example makes a value that fits a schema, and has name in each of its texts that are free.
func example(document, schema gjson.Result, field, kind, name string) any {
	if ref := schema.Get("$ref").Str; ref != "" {
		schema = document.Get("components.schemas." + ref[strings.LastIndex(ref, "/")+1:])
	}
	if fixed, ok := map[string]string{"scope": kind, "dimension": "cost", "window": "month", "amount": "1", "by": "1"}[field]; ok {
		return fixed
	}
	switch cmp.Or(schema.Get("type.0").Str, schema.Get("type").Str) {
	case "object":
		object := map[string]any{}
		for property, inner := range schema.Get("properties").Map() {
			isRequired := slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == property })
			if isRequired || property == "name" || property == kind {
				object[property] = example(document, inner, property, kind, name)
			}
		}
		return object
	case "array":
		return []any{}
	case "boolean":
		return true
	case "integer", "number":
		return 1
	}
	if choices := schema.Get("enum").Array(); len(choices) > 0 {
		return choices[0].Str
	}
	return name
}

var pathParameter = regexp.MustCompile(`\{\w+\}|:\w+`)

// requestsNaming lists the ways to call an operation with a name: in its path, its body, and each query parameter.
func requestsNaming(document, operation gjson.Result, path, kind, name string) (targets []string, body string) {
	target := pathParameter.ReplaceAllLiteralString(path, url.PathEscape(name))
	targets = []string{target}
	for _, parameter := range operation.Get(`parameters.#(in=="query")#.name`).Array() {
		switch parameter.Str {
		case "by", "without":
			targets = append(targets, target+"?"+parameter.Str+"="+kind)
		case "name":
			targets = append(targets, target+"?scope="+kind+"&name="+url.QueryEscape(name))
		case kind, "q":
			targets = append(targets, target+"?"+parameter.Str+"="+url.QueryEscape(name))
		}
	}
	if schema := operation.Get("requestBody.content.application/json.schema"); schema.Exists() {
		body = string(must(json.Marshal(example(document, schema, "", kind, name))))
	}
	return targets, body
}

// state is all that an administrator can see of what has been set.
func (s *twoTeams) state() string { return s.api(200, "GET /activity", "").Raw }

func TestNoOperationShowsOrChangesAnotherTeamForALead(t *testing.T) {
	s := newTwoTeams(t)
	document := s.api(200, "GET /openapi.json", "")
	before := s.state()
	answered := map[string]bool{}
	for path, item := range document.Get("paths").Map() {
		for method, operation := range item.Map() {
			names := []map[string]string{s.theirs}
			if method == "get" {
				names = append(names, s.ours)
			} else if path == "/api/v1/key-links/renew" {
				continue // With no filter it rightly renews the lead's own links. TestALeadRunsTheirTeams has it.
			}
			for _, named := range names {
				for kind, name := range named {
					targets, body := requestsNaming(document, operation, path, kind, name)
					for _, target := range targets {
						request := strings.ToUpper(method) + " " + target
						got := s.asLead(request, body)
						s.checkShowsNothing(request+" "+body, name, got)
						answered[method+" "+path] = answered[method+" "+path] || got.Code < http.StatusMultipleChoices
						if method != "get" && got.Code < http.StatusMultipleChoices {
							t.Errorf("%s %s: got %d", request, body, got.Code)
						}
					}
				}
			}
		}
	}
	if after := s.state(); after != before {
		t.Errorf("something was changed: %s", gjson.Get(after, "events.0"))
	}
	for _, path := range []string{"/usage", "/usage/export", "/requests", "/requests/{id}", "/clients", "/clients/{name}/keys", "/limits", "/alerts", "/teams/{name}/policy"} {
		if !answered["get /api/v1"+path] {
			t.Errorf("a lead got no answer from %s", path)
		}
	}
	if got := s.asLead("GET /metrics", "").Code; got != http.StatusForbidden {
		t.Errorf("the metrics: got %d", got)
	}
}

var (
	linkTarget = regexp.MustCompile(`<a [^>]*href="(/[^"#]*)`)
	formAction = regexp.MustCompile(`name="do" value="([^"]+)"`)
)

// walk opens each page that links lead to, once for each kind of address, and returns the pages by their addresses.
func (s *twoTeams) walk(open func(address string) *httptest.ResponseRecorder) map[string]*httptest.ResponseRecorder {
	pages := map[string]*httptest.ResponseRecorder{}
	seen := map[string]bool{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		address := must(url.Parse(queue[0]))
		kind := address.Path + "?" + address.Query().Get("view") + " " + address.Query().Get("by")
		if seen[kind] {
			continue
		}
		seen[kind] = true
		page := open(queue[0])
		pages[queue[0]] = page
		if location := page.Header().Get("Location"); location != "" {
			queue = append(queue, location)
		}
		for _, link := range linkTarget.FindAllStringSubmatch(page.Body.String(), -1) {
			queue = append(queue, html.UnescapeString(link[1]))
		}
	}
	return pages
}

func TestEveryLinkWorksForALeadAndNoPageShowsAnotherTeam(t *testing.T) {
	s := newTwoTeams(t)
	pages := s.walk(func(address string) *httptest.ResponseRecorder { return s.asLead("GET "+address, "") })
	for address, page := range pages {
		s.checkShowsNothing(address, "", page)
		if page.Code >= http.StatusBadRequest {
			t.Errorf("a link leads a lead to %s, which answers %d", address, page.Code)
		}
	}
	for _, address := range []string{"/clients/ann", "/clients/sam", "/clients?view=policy", "/usage"} {
		if pages[address] == nil {
			t.Errorf("no link leads to %s", address)
		}
	}
	for _, route := range s.router.Routes() {
		if route.Method != http.MethodGet || strings.HasPrefix(route.Path, "/api/") {
			continue
		}
		for kind, name := range s.theirs {
			address := pathParameter.ReplaceAllLiteralString(route.Path, url.PathEscape(name))
			for _, query := range []string{"", "?" + kind + "=" + url.QueryEscape(name)} {
				s.checkShowsNothing(address+query, name, s.asLead("GET "+address+query, ""))
			}
		}
	}
}

func TestALeadCannotUseAnAdministratorsPagesOrForms(t *testing.T) {
	s := newTwoTeams(t)
	admin := s.signIn()
	pages := s.walk(func(address string) *httptest.ResponseRecorder { return s.send("GET "+address, "", "Cookie", admin) })
	pages["/clients?view=policy&team="+s.theirs["team"]] = s.send("GET /clients?view=policy&team="+s.theirs["team"], "", "Cookie", admin)
	before := s.state()
	posted := map[string]bool{}
	for address := range pages {
		if !strings.Contains(address, otherMark) && !strings.Contains(address, s.theirs["key"]) && !strings.Contains(address, s.theirs["request"]) {
			s.checkShowsNothing(address, "", s.asLead("GET "+address, ""))
		}
	}
	for address, page := range pages {
		isOurs := strings.Contains(address, "/ann") || strings.Contains(address, "/sam") || strings.Contains(address, "view=policy") && !strings.Contains(address, otherMark)
		for _, action := range formAction.FindAllStringSubmatch(page.Body.String(), -1) {
			if isOurs || posted[address+action[1]] {
				continue
			}
			posted[address+action[1]] = true
			for _, subject := range []string{s.theirs["team"], s.theirs["key"], "acme", "scope=client&name=" + s.theirs["client"]} {
				form := url.Values{
					"do": {action[1]}, "subject": {subject}, "scope": {"client"}, "name": {s.theirs["client"]}, "team": {s.theirs["team"]}, "role": {"admin"},
					"dimension": {"requests"}, "window": {"day"}, "amount": {"1"}, "by": {"1"}, "pattern": {"p"}, "model": {"acme/big"}, "reason": {"r"},
				}
				s.asLead("POST "+address, form.Encode())
			}
		}
	}
	if after := s.state(); after != before || len(posted) < 40 {
		t.Errorf("after %d forms, the newest change is %s", len(posted), gjson.Get(after, "events.0"))
	}
}

func TestALeadRunsTheirTeams(t *testing.T) {
	s := newTwoTeams(t)
	s.want(s.leadAPI(200, "GET /usage?by=team", ""), "groups.#.value", `["Payments","Search"]`, "totals.fresh_input_tokens", "500")
	s.want(s.leadAPI(200, "GET /usage?by=application&team=search", ""), "groups.#.value", `["sam-application"]`)
	s.want(s.leadAPI(200, "POST /key-links/renew", ""), "links.#.client", `["ann","sam"]`)

	s.leadAPI(201, "POST /clients", `{"name":"new","team":"Payments"}`)
	s.leadAPI(201, "POST /clients/new/keys", `{"user":"ann@example.com"}`)
	s.leadAPI(200, "PATCH /clients/new", `{"team":"Search","suspended":true}`)
	s.leadAPI(200, "PUT /clients/new/limits", `{"limits":[`+monthly("0.5")+`]}`)
	s.leadAPI(200, "POST /teams/Search/policy/limits", monthly("0.25"))
	s.leadAPI(204, "DELETE /clients/new", "")
	s.leadAPI(201, "POST /clients", `{"name":"new","team":"Payments"}`)

	for _, c := range []struct {
		status        int
		request, body string
	}{
		{403, "POST /clients", `{"name":"x"}`},
		{403, "POST /clients", `{"name":"x","team":"Payments","weight":9}`},
		{403, "PATCH /clients/new", `{"team":""}`},
		{403, "PATCH /clients/new", `{"providers":["acme"]}`},
		{403, "PATCH /teams/Payments/policy", `{"providers":["acme"]}`},
		{403, "PUT /policy", `{}`},
		{403, "POST /limits/raise", `{"scope":"team","name":"Payments","by":"5"}`},
		{403, "POST /tokens", `{"name":"x","role":"lead","teams":["Payments"]}`},
		{422, "POST /limits/raise", `{"scope":"client","name":"ann","dimension":"cost","by":"5"}`},
		{422, "POST /teams/Payments/policy/limits", monthly("2")},
		{409, "POST /clients", `{"name":"` + otherMark + `-deleted","team":"Payments"}`},
		{409, "POST /clients/new/keys", `{"user":"` + s.theirs["user"] + `"}`},
	} {
		s.leadAPI(c.status, c.request, c.body)
	}
}

func TestALeadWhoseLastTeamIsDeletedSeesNothing(t *testing.T) {
	s := newTwoTeams(t)
	s.api(422, "POST /tokens", `{"name":"x","role":"lead"}`)
	s.api(422, "POST /tokens", `{"name":"x","role":"lead","teams":["nobody"]}`)
	s.api(422, "POST /tokens", `{"name":"x","role":"viewer","teams":["Search"]}`)
	s.token = s.api(201, "POST /tokens", `{"name":"x","role":"lead","teams":["Search"]}`).Get("secret").Str
	s.api(204, "DELETE /clients/sam", "")
	s.api(204, "DELETE /teams/Search", "")
	s.api(201, "POST /teams", `{"name":"Search"}`)
	s.want(s.leadAPI(200, "GET /teams", ""), "teams", "[]")
	s.want(s.leadAPI(200, "GET /usage", ""), "totals.requests", "0")
}

package web_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/admin"
)

func TestARaiseAddsToTheEarlierOnesAndEachKeepsItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.api(201, "POST /clients", `{"name":"ci"}`)
		s.api(200, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"1"}]}`)
		s.api(200, "POST /limits/raise", `{"scope":"client","name":"ci","by":2,"until":"2h"}`)
		const more = `{"scope":"client","name":"ci","by":"0.10","until":"5h"}`
		preview := s.api(200, "POST /limits/raise-preview", more)
		s.want(preview, "before", `"3"`, "after", `"3.1"`)
		s.shows(preview.Get("text").Str, "from $3.00 to $3.10 until", "then $1.10 until", "back to $1.00")
		s.want(s.api(200, "GET /limits", ""), "limits.0.remaining", `"3"`)

		s.want(s.api(200, "POST /limits/raise", more), "limits.0.remaining", `"3.1"`)
		for _, left := range []string{`"1.1"`, `"1"`} {
			time.Sleep(3 * time.Hour)
			s.want(s.api(200, "GET /limits", ""), "limits.0.remaining", left)
		}
	})
}

func TestTheListOfClientsCountsEveryLimitThatBindsThem(t *testing.T) {
	s := newSite(t)
	s.api(200, "POST /client-imports", "name,team,email,cost per day\nann,Ops,ann@example.com,5\nbob,Dev,robert@example.org,5\ncy,,,5\n")
	s.api(200, "PUT /limits", `{"scope":"team","name":"Ops","limits":[{"dimension":"requests","window":"day","amount":0}]}`)
	s.api(200, "PUT /limits", `{"scope":"user","name":"Robert@example.org","limits":[{"dimension":"tokens","window":"day","amount":0}]}`)
	s.api(200, "PUT /limits", `{"scope":"appliance","limits":[{"dimension":"cost","window":"day","amount":0,"target":"egress"}]}`)
	s.want(s.api(200, "GET /clients", ""), "clients.#.limit.state", `["reached","reached","ok"]`, "clients.#.limit.scope", `["team","user","client"]`)
	cookie := s.signIn()
	if page := s.page(cookie, "/clients"); strings.Count(page, ">Reached<") != 2 {
		t.Errorf("the page does not show two clients as stopped: %s", page)
	}
	s.want(s.api(200, "GET /clients?team=ops", ""), "clients.#.name", `["ann"]`)
	s.want(s.api(200, "GET /clients?q=ROBERT@", ""), "clients.#.name", `["bob"]`)
	s.shows(s.page(cookie, "/clients?q=example.org"), `href="/clients/bob"`)
}

func TestALimitThatWouldBindNobodyIsRefused(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"*", "*@example.com"} {
		s.shows(s.api(422, "POST /limits", `{"scope":"user","name":"`+name+`","limit":`+dailyCost+`}`).Raw, "would bind nobody")
	}
	s.want(s.api(200, "GET /limits", ""), "limits", "[]")

	s.shows(s.api(200, "POST /limits", `{"scope":"user","name":"Ann","limit":`+dailyCost+`}`).Raw, "no key names this user")
	s.api(200, "POST /client-imports", "user\nann\n")
	s.want(s.api(200, "GET /limits", ""), "limits.0.reason", "")
}

func TestAKeysLimitsEndWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.api(201, "POST /clients", `{"name":"ci"}`)
		revoked := s.api(201, "POST /clients/ci/keys", "").Get("id").Str
		expiring := s.api(201, "POST /clients/ci/keys", `{"expires":"`+time.Now().Add(time.Minute).Format(time.RFC3339)+`"}`).Get("id").Str
		limit := func(id string) string { return `{"scope":"key","name":"` + id + `","limit":` + dailyCost + `}` }
		s.api(200, "POST /limits", limit(revoked))
		s.api(200, "POST /limits", limit(expiring))

		s.api(204, "DELETE /keys/"+revoked, "")
		s.want(s.api(200, "GET /limits", ""), "limits.#.name", `["`+expiring+`"]`)
		s.api(409, "POST /limits", limit(revoked))

		go admin.KeepLedger(t.Context(), s.served.Service)
		time.Sleep(3 * time.Minute)
		s.want(s.api(200, "GET /limits", ""), "limits", "[]")
	})
}

func TestALimitIsRemovedByWhatSetIt(t *testing.T) {
	s := newSite(t)
	s.api(200, "PUT /limits", `{"scope":"appliance","limits":[{"dimension":"cost","window":"day","amount":"5","target":"hosted"},`+dailyCost+`]}`)
	s.shows(s.api(404, "POST /limits/remove", `{"scope":"appliance","dimension":"cost","window":"day","amount":"6"}`).Raw, "only: cost limit of $5.00")
	s.want(s.api(200, "POST /limits/remove", `{"scope":"appliance","dimension":"cost","window":"day","amount":"$5.00"}`), "limits.#.target", `["hosted"]`)
}

func TestEveryRouteRefusesAQueryThatItWouldIgnore(t *testing.T) {
	s := newSite(t)
	for path, methods := range s.api(200, "GET /openapi.json", "").Get("paths").Map() {
		for method := range methods.Map() {
			target := strings.NewReplacer("/api/v1", "", "{", "", "}", "").Replace(path)
			s.shows(s.api(422, strings.ToUpper(method)+" "+target+"?teem=Ops", "{}").Raw, "teem")
		}
	}
	s.api(201, "POST /teams", `{"name":"Ops"}`)
	for _, query := range []string{"team=", "team=Opps", "team=Ops&team=Dev", "team=Ops;q=a"} {
		s.api(422, "GET /clients?"+query, "")
	}
}

func TestWhatDependsOnATeamIsListedBeforeItIsDeleted(t *testing.T) {
	s := newSite(t)
	s.api(200, "POST /client-imports", "name,team\nann,Ops\nbob,Ops\ncy,Dev\n")
	s.api(200, "POST /limits", `{"scope":"team","name":"Ops","limit":`+dailyCost+`}`)
	s.want(s.api(200, "GET /teams/ops/dependents", ""), "dependents.#.subject", `["The clients ann, bob","Its cost limit of $5.00 per day"]`)
	s.shows(s.api(409, "DELETE /teams/ops", "").Get("detail").Str, `"ann", "bob"`)
}

package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const dailyCost = `{"dimension":"cost","window":"day","amount":"5"}`

func TestARaiseOutlivesOtherEditsAndEndsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.api(201, "POST /clients", `{"name":"ci"}`)
		s.api(200, "PUT /clients/ci/limits", `{"limits":[`+dailyCost+`]}`)
		s.want(s.api(200, "POST /limits/raise", `{"scope":"client","name":"CI","by":"$2.50","until":"2 hours"}`), "limits.0.remaining", `"7.5"`)
		s.want(s.api(200, "PUT /clients/ci/limits", `{"limits":[{"dimension":"concurrency","amount":4},`+dailyCost+`]}`), "limits.1.remaining", `"7.5"`)
		s.want(s.api(200, "POST /limits", `{"scope":"client","name":"ci","limit":{"dimension":"cost","window":"day","amount":6}}`), "limits.1.remaining", `"8.5"`)
		for body, cause := range map[string]string{
			`"by":1`: "say which limit", `"window":"day","by":0`: "more than 0", `"window":"day","by":1,"until":"1999-01-01"`: "in the past",
			`"window":"day","by":1,"until":"soon"`: "not a span", `"window":"day","by":1,"until":"99w"`: "over a year",
		} {
			s.shows(s.api(422, "POST /limits/raise", `{"scope":"client","name":"ci",`+body+`}`).Raw, cause)
		}
		time.Sleep(2 * time.Hour)
		s.want(s.api(200, "GET /limits", ""), "limits.1.remaining", `"6"`, "limits.1.raise", "")
		s.shows(s.api(200, "GET /activity", "").Raw, "raised by $2.50 until")
	})
}

func TestNewClientsStartWithTheDefaultPolicy(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"old"}`)
	s.api(422, "PUT /default-policy", `{"limits":[],"models":["nothing"]}`)
	s.api(200, "PUT /default-policy", `{"limits":[`+dailyCost+`],"models":["coder"]}`)
	s.want(s.api(201, "POST /clients", `{"name":"new"}`), "models", `["coder"]`)
	s.want(s.api(201, "POST /clients", `{"name":"open","models":[]}`), "models", `[]`)
	s.submit(s.signIn(), "/clients", "do=create-client&name=typed")
	s.want(s.api(200, "GET /limits", ""), "limits.#.name", `["new","open","typed"]`)
}

func TestAnImportIsPreviewedAndIsAllOrNothing(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /clients", `{"name":"old"}`)
	s.api(200, "PUT /default-policy", `{"limits":[`+dailyCost+`]}`)
	file := "Name;Team;Daily cost;Desk\nOLD;;1;\na;Ops;7,5;12\nb;;;\n"
	s.want(s.api(200, "POST /client-imports?preview=true&team=ops", file),
		"rows.#.status", `["exists","new","new"]`, "new_teams", `["Ops"]`, "ignored_columns", `["Desk"]`, "rows.1.link", "")
	s.api(422, "POST /client-imports?preveiw=true", file)
	s.shows(s.api(422, "POST /client-imports", file+"A;;;\n").Raw, "line 5: line 3 has the same name")
	s.want(s.api(200, "GET /clients", ""), "clients.#", "1")

	link := s.api(200, "POST /client-imports?team=ops", file).Get("rows.1.link").Str
	s.want(s.api(200, "GET /clients", ""), "clients.#.team", `["Ops","Ops",""]`)
	s.want(s.api(200, "GET /limits", ""), "limits.#.amount", `["7.5","5"]`)
	s.shows(s.send("POST "+link, "do=collect-key").Body.String(), "ANTHROPIC_AUTH_TOKEN=lp_")
	s.want(s.api(200, "POST /client-imports", file), "new", "0", "existing", "3")
}

func TestAKeyLinkWorksOnceAndOnlyByItsButton(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.api(201, "POST /clients", `{"name":"ci"}`)
		link := func() (path, id string) {
			made := s.api(201, "POST /clients/ci/key-links", "")
			return made.Get("link").Str, made.Get("id").Str
		}
		collects := func(path string, status int) {
			t.Helper()
			if got := s.send("POST "+path, "do=collect-key"); got.Code != status || strings.Contains(got.Body.String(), "lp_") != (status == http.StatusOK) {
				t.Errorf("got %d, want %d", got.Code, status)
			}
		}
		used, id := link()
		for _, method := range []string{"GET ", "HEAD ", "POST "} {
			if body := s.send(method+used, "").Body.String(); strings.Contains(body, "lp_") {
				t.Errorf("%sshows a key", method)
			}
		}
		collects("/key/"+id+"-guess", http.StatusGone)
		collects(used, http.StatusOK)
		collects(used, http.StatusGone)

		revoked, id := link()
		s.api(204, "DELETE /keys/"+id, "")
		collects(revoked, http.StatusGone)
		old, _ := link()
		time.Sleep(7 * 24 * time.Hour)
		collects(old, http.StatusGone)
		orphan, _ := link()
		s.api(204, "DELETE /clients/ci", "")
		s.api(201, "POST /clients", `{"name":"ci"}`)
		collects(orphan, http.StatusGone)
	})
}

func TestTheWebhooksSecretsAreNeverShownBack(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	shown := s.api(200, "PUT /alerts/webhook", `{"url":"http://127.0.0.1/hunter2","secret":"hunter2-hunter2-hunter2"}`).Raw +
		s.submit(cookie, "/settings/configurations", "do=set-webhook&url=nowhere&secret=hunter2-hunter2-hunter2") +
		s.api(200, "GET /alerts/settings", "").Raw + s.api(200, "GET /activity", "").Raw
	s.shows(shown, "http://127.0.0.1", "URL must start with")
	if strings.Contains(shown, "hunter2") {
		t.Error("a secret is shown")
	}
}

func BenchmarkTenThousandClients(b *testing.B) {
	s := newSite(b)
	file := []string{"name,team,cost per month"}
	for i := range 10_000 {
		file = append(file, fmt.Sprintf("client-%d,team-%d,%d", i, i%100, 1+i%50))
	}
	began := time.Now()
	s.api(200, "POST /client-imports", strings.Join(file, "\n"))
	b.Logf("the import took %s", time.Since(began))
	cookie := s.signIn()
	for _, path := range []string{"/clients", "/clients?q=client-77", "/clients?view=limits", "/clients?view=teams", "/clients/client-77"} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				s.shows(s.page(cookie, path), "<table>")
			}
		})
	}
}

func TestEgressIsGrantedAndLimitedByAProvidersName(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /clients", `{"name":"ci"}`)
	limit := `{"limits":[{"dimension":"cost","window":"day","amount":5,"target":"provider:LAN"}]}`
	s.api(422, "PUT /clients/ci/limits", limit)
	s.api(201, "POST /providers", `{"name":"lan","kind":"openai","base_url":"http://127.0.0.1/v1","allow_http":true,"key":"only-for-this-test"}`)
	s.want(s.api(200, "PUT /clients/ci/limits", limit), "limits.0.target", `"provider:lan"`)
	s.shows(s.submit(cookie, "/clients/ci", "do=allow-provider&subject=lan"), "may send to lan", "Allowed")
	s.submit(cookie, "/clients/ci", "do=deny-provider&subject=lan")
	s.want(s.api(200, "GET /clients/ci", ""), "providers", "[]")
}

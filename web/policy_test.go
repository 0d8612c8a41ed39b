package web_test

import (
	"slices"
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/quota"
)

// member adds a client to a team, and returns what its key may do at each call.
func (s *site) member(team, client string) func() *access.Caller {
	s.api(201, "POST /clients", `{"name":"`+client+`","team":"`+team+`"}`)
	secret := s.api(201, "POST /clients/"+client+"/keys", "").Get("secret").Str
	return func() *access.Caller { return must(s.Directory.Authenticate(secret, time.Now())) }
}

func (s *site) addProvider(name string) {
	s.api(201, "POST /providers", `{"name":"`+name+`","base_url":"http://127.0.0.1:1/v1","key":"sk-of-`+name+`"}`)
}

func monthly(dollars string) string {
	return `{"dimension":"cost","window":"month","amount":"` + dollars + `"}`
}

func TestAPolicyReachesEveryMemberAndFollowsAMove(t *testing.T) {
	s := newSite(t)
	s.addProvider("acme")
	s.api(201, "POST /teams", `{"name":"Payments"}`)
	s.api(201, "POST /teams", `{"name":"Search"}`)
	ann, bob := s.member("Payments", "ann"), s.member("Search", "bob")

	s.api(200, "PUT /policy", `{"models":["coder"],"limits":[`+monthly("10")+`]}`)
	s.api(200, "PUT /teams/payments/policy", `{"models":["acme/big"],"providers":["ACME"],"limits":[`+monthly("50")+`]}`)
	late := s.member("Payments", "late")
	for _, caller := range []*access.Caller{ann(), late()} {
		if !caller.MayReach("acme") || !caller.MayUse("acme/big") || caller.MayUse("coder") {
			t.Errorf("%s does not follow the team's policy", caller.Client)
		}
		s.want(s.api(200, "GET /clients/"+caller.Client+"/limits", ""), "limits.#.amount", `["50"]`, "limits.0.from", `"team"`)
	}
	if bob().MayReach("acme") || bob().MayUse("acme/big") || !bob().MayUse("coder") {
		t.Error("bob does not follow the box's policy")
	}
	s.want(s.api(200, "GET /providers", ""), "providers.0.clients", `["ann","late"]`)
	s.api(409, "DELETE /providers/acme/clients/ann", "")

	s.api(200, "PATCH /clients/ann", `{"team":"Search"}`)
	if ann().MayReach("acme") {
		t.Error("ann keeps the provider of her old team")
	}
	s.want(s.api(200, "GET /clients/ann/limits", ""), "limits.#.amount", `["10"]`, "limits.0.from", `"appliance"`)

	s.api(204, "DELETE /providers/acme", "")
	s.addProvider("acme")
	if late().MayReach("acme") {
		t.Error("a new provider inherited the grant of a removed one")
	}
	s.api(204, "DELETE /clients/late", "")
	s.api(204, "DELETE /teams/Payments", "")
	s.api(201, "POST /teams", `{"name":"Payments"}`)
	s.want(s.api(200, "GET /teams/Payments/policy", ""), "models", "[]", "limits", "[]")
	s.want(s.api(200, "GET /limits", ""), "limits.#.name", `["ann","bob"]`)
}

func TestAClientsOwnListOnlyNarrowsItsPolicy(t *testing.T) {
	s := newSite(t)
	s.addProvider("acme")
	ann := s.member("", "ann")
	s.api(200, "PATCH /clients/ann", `{"models":["acme/big"]}`)
	s.api(200, "PATCH /policy", `{"models":["coder"]}`)
	if ann().MayUse("coder") || ann().MayUse("acme/big") {
		t.Error("two lists with nothing in common allow a model")
	}
	s.want(s.api(200, "GET /clients/ann/allowed", ""), "no_models", "true")
}

func TestAnInheritedLimitCanBeRaisedOrReplacedForOneMember(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /teams", `{"name":"Payments"}`)
	s.member("Payments", "ann")
	s.use("ann", time.Now())
	s.api(200, "POST /teams/Payments/policy/limits", monthly("50"))
	const ann = `{"scope":"client","name":"ann"`

	s.want(s.api(200, "POST /limits/raise", ann+`,"by":"5"}`), "limits.0.used", `"0.00024"`, "limits.0.remaining", `"54.99976"`)
	s.api(200, "POST /teams/Payments/policy/limits", monthly("20"))
	s.want(s.api(200, "PUT /clients/ann/limits", `{"limits":[]}`), "limits.0.remaining", `"24.99976"`, "limits.0.from", `"team"`)
	s.api(409, "POST /limits/remove", ann+`}`)

	restarted := must(quota.Open(s.DB, s.Ledger, s.Zone, time.Now(), must(access.Open(s.DB)).InheritedLimits()...))
	if limits := restarted.Limits(quota.Owner{Scope: quota.Client, Name: "ann"}); len(limits) != 1 || limits[0].AmountAt(time.Now()).String() != "25" {
		t.Errorf("after a restart the limits are %v", limits)
	}

	s.api(200, "POST /limits/end-raise", ann+`}`)
	s.api(200, "POST /limits", ann+`,"limit":`+monthly("90")+`}`)
	s.api(200, "POST /teams/Payments/policy/limits", monthly("30"))
	s.want(s.api(200, "GET /clients/ann/limits", ""), "limits.#.amount", `["90"]`, "limits.0.from", "")
	s.want(s.api(200, "POST /limits/remove", ann+`}`), "limits.#.amount", `["30"]`)
	s.api(200, "POST /teams/Payments/policy/limits/remove", "{}")
	s.want(s.api(200, "GET /limits", ""), "limits", "[]")
}

func TestATeamsTierMapComesBetweenTheClientsAndTheBoxs(t *testing.T) {
	s := newSite(t)
	s.addProvider("acme")
	s.api(201, "POST /teams", `{"name":"Payments"}`)
	ann := s.member("Payments", "ann")
	s.api(200, "PUT /policy", `{"providers":["acme"]}`)
	s.api(200, "PUT /tier-map", `{"rules":[{"pattern":"claude-*","model":"acme/box"}]}`)
	s.api(200, "PUT /teams/payments/tier-map", `{"rules":[{"pattern":"claude-o*","model":"acme/team"}]}`)
	s.api(200, "PUT /clients/ann/tier-map", `{"rules":[{"pattern":"claude-own","model":"acme/own"}]}`)
	var served []string
	for _, name := range []string{"claude-own", "claude-opus", "claude-haiku"} {
		served = append(served, must(s.Router.Resolve(ann(), name)).Targets[0].Name)
	}
	if !slices.Equal(served, []string{"acme/own", "acme/team", "acme/box"}) {
		t.Errorf("served by %v", served)
	}
}

func TestTheConsoleEditsAPolicy(t *testing.T) {
	s := newSite(t)
	s.addProvider("acme")
	s.api(201, "POST /teams", `{"name":"Payments"}`)
	s.member("Payments", "ann")
	cookie := s.signIn()
	const page = "/clients?team=Payments&view=policy"
	s.submit(cookie, page, "do=policy-providers&providers=acme")
	s.submit(cookie, page, "do=add-name-rule&pattern=claude-*&model=acme/big")
	s.shows(s.submit(cookie, page, "do=add-member-limit&dimension=cost&window=month&amount=50"), "Policy saved.", "$50", "acme/big")
	s.shows(s.page(cookie, "/clients/ann"), "From the team’s policy", "Allowed by policy")
	s.want(s.api(200, "GET /tier-map", ""), "rules", "[]")
}

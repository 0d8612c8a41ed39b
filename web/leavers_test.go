package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/access"
)

// keyFor makes a key under a client, and the client if need be.
func (s *site) keyFor(client, user string) string {
	if _, err := s.Directory.Client(client); err != nil {
		s.api(201, "POST /clients", fmt.Sprintf(`{"name":%q}`, client))
	}
	return s.api(201, "POST /clients/"+url.PathEscape(client)+"/keys", fmt.Sprintf(`{"user":%q}`, user)).Get("secret").String()
}

func TestOffboardingEndsAllOfAPersonsAccessAndNobodyElses(t *testing.T) {
	c := newWorkplace(t)
	c.employ("ann", "admins")
	ann := c.signedIn("ann")
	token, refresh := ann.login("")
	ownKey := ann.ownKey()
	underCI, colleagues, unassigned := c.keyFor("ci", " Ann@Example.com"), c.keyFor("ci", "lee@example.com"), c.keyFor("ci", "")
	ann.read("POST /settings/administrators", "do=create-token&name=script&role=admin")
	c.api(201, "POST /administrators", `{"name":"ann@example.com","role":"admin"}`)
	waiting := c.oauth(200, "device_authorization", "")
	ann.read("POST /device?user_code="+waiting.Get("user_code").String(), "do=approve-device")

	c.api(404, "POST /people/anne@example.com/offboard", "")
	c.api(409, "POST /people/ci/offboard", "")
	c.want(c.api(200, "POST /people/ann@example.com/offboard?preview=true", ""), "keys.#", "3", "tokens.#", "1", "accounts.#", "1", "warnings.#", "1")
	c.works(token, 0, nil)

	c.api(200, "POST /people/ANN@example.com/offboard", "")
	c.works(token, 0, access.ErrSignedOut)
	c.works(ownKey, 0, access.ErrRevokedKey)
	c.works(underCI, 0, access.ErrRevokedKey)
	c.works(colleagues, 0, nil)
	c.works(unassigned, 0, nil)
	c.oauth(401, "token", "grant_type=refresh_token&refresh_token="+refresh)
	c.want(c.oauth(400, "token", pollFor(waiting)), "error", `"access_denied"`)
	c.want(c.api(200, "GET /tokens", ""), "tokens.#", "0")
	c.want(c.api(200, "GET /administrators", ""), "administrators.#", "0")
	ann.sees(ann.read("GET /", ""), "Password")
	again := c.newEmployee()
	again.sees(again.trySignIn("ann"), "has been offboarded")

	c.api(204, "POST /people/ann@example.com/reinstate", "")
	newToken, _ := c.signedIn("ann").login("")
	c.works(newToken, 0, nil)
	c.works(token, 0, access.ErrSignedOut)
	ann.sees(ann.read("GET /", ""), "Password")
}

// apiAs is api with another token.
func (s *site) apiAs(token string, status int, pattern, body string) gjson.Result {
	s.t.Helper()
	response := s.send(strings.Replace(pattern, " ", " /api/v1", 1), body, "Authorization", "Bearer "+token)
	if response.Code != status {
		s.t.Fatalf("%s %s: got %d %s, want %d", pattern, body, response.Code, response.Body, status)
	}
	return gjson.Parse(response.Body.String())
}

func TestOffboardingRevokesTheTokensThatALeaversTokensMade(t *testing.T) {
	s := newSite(t)
	first, secret, err := s.Directory.CreateToken("ann@example.com", "first", access.RoleAdmin)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"second", "third"} {
		secret = s.apiAs(secret, 201, "POST /tokens", `{"name":"`+name+`","role":"admin"}`).Get("secret").Str
	}
	s.api(204, "DELETE /tokens/"+first.ID, "")
	s.api(201, "POST /tokens", `{"name":"another","role":"admin"}`)
	s.api(200, "POST /people/ann@example.com/offboard", "")
	s.want(s.api(200, "GET /tokens", ""), "tokens.#.name", `["another"]`)
}

func TestSCIMCannotUndoAnOffboardingThatAnAdministratorRepeated(t *testing.T) {
	c := newWorkplace(t)
	scim := c.scimCaller()
	user := "/Users/" + scim(201, "POST /Users", scimUser("alee", "")).Get("id").String()
	scim(200, "PATCH "+user, scimPatch(`{"op":"replace","path":"active","value":false}`))
	c.api(200, "POST /people/alee/offboard", "")
	scim(200, "PATCH "+user, scimPatch(`{"op":"replace","path":"active","value":true}`))
	ann := c.newEmployee()
	ann.sees(ann.trySignIn("ann"), "has been offboarded")
}

func TestOffboardingNeedsNoSingleSignOn(t *testing.T) {
	s := newSite(t)
	own, spare, elsewhere := s.keyFor("Bob Ray", "bob"), s.keyFor("Bob Ray", ""), s.keyFor("ci", "bob")
	others := s.keyFor("ci", "ann")
	s.want(s.api(200, "POST /people/bob%20ray/offboard", ""), "client", `"Bob Ray"`)
	for _, key := range []string{own, spare, elsewhere} {
		s.works(key, 0, access.ErrRevokedKey)
	}
	s.works(others, 0, nil)
}

// scimCaller returns what calls SCIM, and wants a status.
func (c *workplace) scimCaller() func(status int, pattern, body string) gjson.Result {
	token := c.api(201, "POST /sso/scim-token", "").Get("secret").String()
	return func(status int, pattern, body string) gjson.Result {
		c.t.Helper()
		response := c.send(strings.Replace(pattern, " ", " /scim/v2", 1), body, "Authorization", "Bearer "+token, "Content-Type", "application/scim+json")
		if response.Code != status {
			c.t.Fatalf("%s %s: got %d %s, want %d", pattern, body, response.Code, response.Body, status)
		}
		return gjson.Parse(response.Body.String())
	}
}

func scimUser(userName, more string) string {
	return `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User","urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"],"userName":"` + userName + `",
		"externalId":"00u1","name":{"givenName":"Ann","familyName":"Lee"},"emails":[{"primary":true,"type":"work","value":"Ann@example.com"}],"groups":[],"roles":[],
		"urn:ietf:params:scim:schemas:extension:enterprise:2.0:User":{"manager":"someone"}` + more + `}`
}

func scimPatch(operations string) string {
	return `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[` + operations + `]}`
}

func TestEachWayThatSCIMEndsAUserOffboardsThem(t *testing.T) {
	c := newWorkplace(t)
	scim := c.scimCaller()
	for _, end := range []struct {
		status       int
		method, body string
	}{
		{200, "PATCH", scimPatch(`{"op":"replace","value":{"active":false}}`)},
		{200, "PATCH", scimPatch(`{"op":"Add","path":"urn:ietf:params:scim:schemas:extension:enterprise:2.0:User:manager","value":"x"},
			{"op":"Replace","path":"emails[type eq \"work\"].value","value":"gone@example.com"},{"op":"Replace","path":"name.familyName","value":null},
			{"op":"Replace","path":"userName","value":"gone"},{"op":"Replace","path":"active","value":"False"}`)},
		{200, "PUT", scimUser("alee", `,"active":false`)},
		{204, "DELETE", ""},
	} {
		user := "/Users/" + scim(201, "POST /Users", scimUser("alee", `,"active":true`)).Get("id").String()
		token, _ := c.signedIn("ann").login("")
		byUserName := c.keyFor("ci", "alee")
		c.works(token, 0, nil)
		scim(end.status, end.method+" "+user, end.body)
		c.works(token, 0, access.ErrSignedOut)
		c.works(byUserName, 0, access.ErrRevokedKey)
		if end.method != "DELETE" {
			c.want(scim(200, "GET "+user, ""), "active", "false")
			scim(204, "DELETE "+user, "")
		}
		scim(404, "GET "+user, "")
	}
}

func TestSCIMFindsUsersAndCannotUndoAnAdministratorsOffboarding(t *testing.T) {
	c := newWorkplace(t)
	scim := c.scimCaller()
	for _, wrong := range []string{"", adminToken} {
		if got := c.send("GET /scim/v2/Users", "", "Authorization", "Bearer "+wrong).Code; got != 401 {
			t.Errorf("the token %q got %d", wrong, got)
		}
	}
	c.want(scim(200, "GET /ServiceProviderConfig", ""), "patch.supported", "true")
	find := "GET /Users?filter=" + url.QueryEscape(`userName eq "ALee"`)
	c.want(scim(200, find, ""), "totalResults", "0", "Resources", "[]")
	user := "/Users/" + scim(201, "POST /Users", scimUser("alee", "")).Get("id").String()
	c.want(scim(409, "POST /Users", scimUser("ALEE", "")), "scimType", `"uniqueness"`)
	c.want(scim(200, find, ""), "totalResults", "1", "Resources.0.externalId", `"00u1"`, "Resources.0.active", "true")
	c.want(scim(200, "GET /Users?filter="+url.QueryEscape(`externalId eq "00u1"`), ""), "totalResults", "1")
	c.want(scim(200, "GET /Users?startIndex=2", ""), "totalResults", "1", "Resources", "[]")
	c.want(scim(200, "PATCH "+user, scimPatch(`{"op":"replace","path":"title","value":"Chief"}`)), "userName", `"alee"`)
	scim(400, "PATCH "+user, "{")

	c.api(200, "POST /people/alee/offboard", "")
	scim(200, "PATCH "+user, scimPatch(`{"op":"replace","path":"active","value":false}`))
	scim(200, "PATCH "+user, scimPatch(`{"op":"replace","path":"active","value":true}`))
	ann := c.newEmployee()
	ann.sees(ann.trySignIn("ann"), "has been offboarded")

	c.api(204, "DELETE /sso/scim-token", "")
	scim(401, find, "")
}

func TestSCIMGroupsChangeRolesAndTeamsAtOnce(t *testing.T) {
	c := newWorkplace(t)
	scim := c.scimCaller()
	c.employ("ann", "admins", "search")
	ann := c.signedIn("ann")
	id := scim(201, "POST /Users", scimUser("alee", "")).Get("id").String()
	create := func(name string) string {
		body := `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:Group"],"displayName":"` + name + `","members":[{"value":"` + id + `","display":"Ann"}]}`
		return "/Groups/" + scim(201, "POST /Groups", body).Get("id").String()
	}
	admins, payments := create("admins"), create("payments")
	c.want(c.api(200, "GET /people", ""), "people.#.role", `["admin"]`, "people.0.team", `"Payments"`)

	c.want(scim(200, "PATCH "+admins, scimPatch(`{"op":"remove","path":"members[value eq \"someone-else\"]"}`)), "members.#", "1")
	scim(200, "PATCH "+admins, scimPatch(`{"op":"remove","path":"members[value eq \"`+id+`\"]"}`))
	ann.sees(ann.read("GET /settings/sign-on", ""), "Your sign-ins and keys")
	scim(200, "PATCH "+payments, scimPatch(`{"op":"Remove","path":"members","value":[{"$ref":null,"value":"`+id+`"}]}`))
	c.want(c.api(200, "GET /people", ""), "people.0.role", `"developer"`, "people.0.team", `"Search"`)
	scim(200, "PATCH "+payments, scimPatch(`{"op":"Add","path":"members","value":[{"value":"`+id+`"}]},{"op":"replace","value":{"id":"x","displayName":"Payments"}}`))
	c.want(c.api(200, "GET /people", ""), "people.0.team", `"Payments"`)
	scim(204, "DELETE "+payments, "")
	c.want(c.api(200, "GET /people", ""), "people.0.team", `"Search"`)
}

func TestReimportingARosterShowsWhatChangedAndSyncAppliesIt(t *testing.T) {
	s := newSite(t)
	const header = "name,email,team,cost per month\n"
	s.api(200, "POST /client-imports", header+"Ann,ann@x.io,Payments,50\nBob,bob@x.io,Payments,50\nCy,cy@x.io,Search,50\nDi,di@x.io,Search,50\nbot,ann@x.io,Search,5\n")
	bobsUnderCI, annsUnderCI := s.keyFor("ci", "bob@x.io"), s.keyFor("ci", "ann@x.io")
	const later = header + "ann,ann@x.io,Risk,50\nCy,cy@x.io,search,80\nDi Married,di@x.io,,\nEd,ed@x.io,risk,50\n"

	plan := s.api(200, "POST /client-imports?preview=true&sync=true", later)
	s.want(plan, "new", "1", "changed", "2", "new_teams", `["Risk"]`, "leavers.#.client", `["Bob","bot"]`, "rows.0.changes", `["team: Payments → Risk"]`, "rows.2.name", `"Di"`)
	s.want(s.api(200, "POST /client-imports", header+"Cy,cy@x.io,Payments,80\n"), "changed", "1", "leavers.#", "4", "synced", "false")
	s.want(s.api(200, "GET /clients/Cy", ""), "team", `"Search"`)
	s.want(s.api(200, "POST /client-imports?preview=true&team=Payments", header+"Ann,ann@x.io,,50\n"), "leavers.#.client", `["Bob"]`)
	s.api(422, "POST /client-imports?sync=true", later+"Flo,flo@x.io,Risk,lots\n")
	s.works(bobsUnderCI, 0, nil)

	s.api(200, "POST /client-imports?sync=true", later)
	s.want(s.api(200, "GET /clients", ""), "clients.#.name", `["Ann","Bob","bot","ci","Cy","Di","Ed"]`,
		"clients.#.team", `["Risk","Payments","Search","","Search","Search","Risk"]`, "clients.#.suspended", `[false,true,true,false,false,false,false]`)
	s.want(s.api(200, "GET /clients/Cy/limits", ""), "limits.0.amount", `"80"`)
	s.want(s.api(200, "GET /clients/Di/limits", ""), "limits.0.amount", `"50"`)
	s.works(bobsUnderCI, 0, access.ErrRevokedKey)
	s.works(annsUnderCI, 0, nil)

	logged := s.api(200, "GET /activity", "").Raw
	s.want(s.api(200, "POST /client-imports?sync=true", later), "new", "0", "changed", "0", "leavers", "[]")
	if s.api(200, "GET /activity", "").Raw != logged {
		t.Error("a second sync changed something")
	}
}

func TestASyncWithTheWrongFileOffboardsNobody(t *testing.T) {
	s := newSite(t)
	everyone := "name\n"
	for i := range 20 {
		everyone += fmt.Sprintf("dev-%d\n", i)
	}
	s.api(200, "POST /client-imports", everyone)
	s.api(422, "POST /client-imports?sync=true", "name\ndev-1\n")
	s.want(s.api(200, "GET /clients", ""), "clients.#(suspended==true)#", "[]")
}

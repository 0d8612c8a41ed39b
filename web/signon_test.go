package web_test

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/access/sso/ssotest"
	"launchpad/internal/admin"
)

// workplace is a site with single sign-on. Ann is a developer and Lee a lead of Payments, and Sam is a lead of Search.
type workplace struct {
	*site
	provider *ssotest.Provider
	signOn   admin.SignOn
}

const workplaceRules = `[{"group":"admins","role":"admin"},{"group":"payments","team":"payments"},{"group":"search","team":"Search"},
	{"group":"payments-leads","role":"lead","team":"Payments"},{"group":"search-leads","role":"lead","team":"Search"}]`

func newWorkplace(t *testing.T) *workplace {
	c := &workplace{site: newSite(t), provider: ssotest.New(t)}
	c.signOn = admin.NewSignOn(c.served.Service)
	c.api(201, "POST /teams", `{"name":"Payments"}`)
	c.api(201, "POST /teams", `{"name":"Search"}`)
	c.configure(200, ssotest.ClientSecret, workplaceRules)
	c.employ("ann", "Payments")
	c.employ("lee", "/payments-leads")
	c.employ("sam", "search-leads")
	return c
}

func (c *workplace) configure(status int, secret, rules string) gjson.Result {
	c.t.Helper()
	return c.api(status, "PUT /sso", fmt.Sprintf(`{"enabled":true,"issuer":%q,"client_id":%q,"client_secret":%q,"domains":["@Example.com"],"rules":%s}`,
		" "+c.provider.URL+"/.well-known/openid-configuration", ssotest.ClientID, secret, rules))
}

func (c *workplace) employ(name string, groups ...string) {
	c.provider.SetAccount(name, ssotest.Claims{"email": strings.ToUpper(name) + "@example.com", "groups": groups})
}

// employee is a browser, which keeps its cookies.
type employee struct {
	*workplace
	cookies map[string]string
}

func (c *workplace) newEmployee() *employee { return &employee{c, map[string]string{}} }

func (e *employee) open(pattern, form string) *httptest.ResponseRecorder {
	var cookies []string
	for name, value := range e.cookies {
		cookies = append(cookies, name+"="+value)
	}
	response := e.send(pattern, form, "Cookie", strings.Join(cookies, "; "))
	for _, cookie := range response.Result().Cookies() {
		e.cookies[cookie.Name] = cookie.Value
	}
	return response
}

// read follows the site's own redirects, and returns the text of the page.
func (e *employee) read(pattern, form string) string {
	response := e.open(pattern, form)
	if next := response.Header().Get("Location"); strings.HasPrefix(next, "/") {
		return e.read("GET "+next, "")
	}
	return html.UnescapeString(response.Body.String())
}

func (e *employee) sees(page, text string) {
	e.t.Helper()
	if !strings.Contains(page, text) {
		e.t.Fatalf("%q is not on the page: %s", text, regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))
	}
}

// authorize goes to the provider, and returns the address that it sends the browser back to.
func (e *employee) authorize(start, subject string) *url.URL {
	return e.provider.Authorize(e.open("GET "+start, "").Header().Get("Location"), subject)
}

func (e *employee) trySignIn(subject string) (page string) {
	return e.read("GET "+e.authorize("/sign-in/provider", subject).RequestURI(), "")
}

func (c *workplace) signedIn(subject string) *employee {
	c.t.Helper()
	e := c.newEmployee()
	e.sees(e.trySignIn(subject), "Sign out")
	return e
}

func (c *workplace) oauth(status int, path, form string) gjson.Result {
	c.t.Helper()
	response := c.send("POST /oauth/"+path, form, "User-Agent", "claude-code/2")
	if response.Code != status {
		c.t.Fatalf("%s %s: got %d %s, want %d", path, form, response.Code, response.Body, status)
	}
	return gjson.Parse(response.Body.String())
}

func pollFor(device gjson.Result) string {
	return "grant_type=urn:ietf:params:oauth:grant-type:device_code&device_code=" + device.Get("device_code").String()
}

// login signs a device in, and returns its access token and its refresh token.
func (e *employee) login(form string) (token, refresh string) {
	e.t.Helper()
	device := e.oauth(200, "device_authorization", form)
	e.sees(e.read("POST /device?user_code="+device.Get("user_code").String(), "do=approve-device"), "You are signed in")
	tokens := e.oauth(200, "token", pollFor(device))
	return tokens.Get("access_token").String(), tokens.Get("refresh_token").String()
}

var shownKey = regexp.MustCompile(`lp_[a-z0-9]{26}`)

func (e *employee) ownKey() string {
	return shownKey.FindString(e.read("POST /me", "do=create-own-key&label=server&days=30"))
}

// works wants a secret to be accepted some time from now, or to be refused with an error.
func (s *site) works(secret string, after time.Duration, want error) *access.Caller {
	s.t.Helper()
	caller, err := s.Directory.Authenticate(secret, time.Now().Add(after))
	if !errors.Is(err, want) {
		s.t.Fatalf("after %v, a secret got %v, want %v", after, err, want)
	}
	return caller
}

func TestAFirstSignInMakesTheClientAndGroupsGiveTheRole(t *testing.T) {
	c := newWorkplace(t)
	ann := c.signedIn("ann")
	c.want(c.api(200, "GET /clients/ann@example.com", ""), "team", `"Payments"`)
	ann.sees(ann.read("GET /clients", ""), "Your sign-ins and keys")
	ann.read("POST /clients", "do=create-team&name=mine")
	c.want(c.api(200, "GET /teams", ""), "teams.#", "2")

	sam := c.signedIn("sam")
	if page := sam.read("GET /clients", ""); !strings.Contains(page, "All clients") || strings.Contains(page, "ann@") {
		t.Errorf("the lead of another team sees %s", page)
	}

	// A rule counts at once, for sessions that are open too.
	c.configure(200, ssotest.ClientSecret, `[{"group":"payments","team":"Search"},{"email":"Ann@example.com","role":"admin"}]`)
	ann.sees(ann.read("GET /settings/sign-on", ""), "Test sign-in")
	c.want(c.api(200, "GET /clients/ann@example.com", ""), "team", `"Search"`)
	sam.sees(sam.read("GET /clients", ""), "Sign in with your company account")
}

func TestAFirstSignInTakesTheClientThatWasImportedForThatAddress(t *testing.T) {
	c := newWorkplace(t)
	c.api(200, "POST /client-imports", "name,email\nAnn Lee,ann@example.com\n")
	c.signedIn("ann")
	c.want(c.api(200, "GET /clients", ""), "clients.#.name", `["Ann Lee"]`, "clients.0.team", `"Payments"`)
}

func TestALeadCannotClaimAPersonOfAnotherTeam(t *testing.T) {
	c := newWorkplace(t)
	lead := c.api(201, "POST /tokens", `{"name":"sam","role":"lead","teams":["Search"]}`).Get("secret").Str
	c.apiAs(lead, 201, "POST /clients", `{"name":"ann@example.com","team":"Search"}`)
	leadsKey := c.apiAs(lead, 201, "POST /clients/ann@example.com/keys", `{}`).Get("secret").Str
	c.signedIn("ann")
	c.want(c.api(200, "GET /clients/ann@example.com", ""), "team", `"Payments"`)
	c.works(leadsKey, 0, access.ErrRevokedKey)

	// No key names Ann yet, and she is another team's all the same.
	c.apiAs(lead, 201, "POST /clients", `{"name":"sam@example.com","team":"Search"}`)
	c.apiAs(lead, 409, "POST /clients/sam@example.com/keys", `{"user":"ann@example.com"}`)

	// A lead's client for their own member is left as it is, and so is an administrator's in any team.
	membersKey := c.apiAs(lead, 201, "POST /clients/sam@example.com/keys", `{}`).Get("secret").Str
	c.signedIn("sam")
	c.works(membersKey, 0, nil)
	c.api(201, "POST /clients", `{"name":"lee@example.com","team":"Search"}`)
	c.signedIn("lee")
	c.want(c.api(200, "GET /clients/lee@example.com", ""), "team", `"Search"`)
}

func TestABadAnswerFromTheProviderGivesAClearErrorAndNoAccess(t *testing.T) {
	c := newWorkplace(t)
	for wanted, claims := range map[string]ssotest.Claims{
		"issued by a different provider": {"iss": "https://elsewhere.example"},
		"expected audience":              {"aud": "another-app"},
		"issued to another audience":     {"aud": []string{ssotest.ClientID, "another-app"}, "azp": "another-app"},
		"nonce is wrong":                 {"nonce": "another"},
		"ID token has expired":           {"exp": time.Now().Add(-time.Hour).Unix()},
		"has not verified the address":   {"email_verified": "false"},
		"does not say that it has":       {"email_verified": nil},
		"no e-mail address":              {"email": nil},
		"not in a domain":                {"email": "eve@example.com.evil.example"},
		"pass it off as another":         {"email": "\u212aim@example.com"},
		"in no group":                    {"groups": "sales"},
		"too many groups":                {"groups": nil, "_claim_names": map[string]string{"groups": "src1"}, "_claim_sources": ssotest.Claims{"src1": ssotest.Claims{"endpoint": c.provider.URL}}},
	} {
		for name, value := range (ssotest.Claims{"email": "eve@example.com", "groups": []string{"admins"}}) {
			if _, given := claims[name]; !given {
				claims[name] = value
			}
		}
		c.provider.SetAccount("eve", claims)
		eve := c.newEmployee()
		eve.sees(eve.trySignIn("eve"), wanted)
		eve.sees(eve.read("GET /", ""), "Password")
	}

	e := c.newEmployee()
	back := e.authorize("/sign-in/provider", "ann").RequestURI()
	e.sees(c.newEmployee().read("GET "+back, ""), "state is wrong")
	e.sees(e.read("GET "+strings.Replace(back, "state=", "state=x", 1), ""), "state is wrong")
	back = e.authorize("/sign-in/provider", "ann").RequestURI()
	e.sees(e.read("GET "+back+"&iss=https://elsewhere.example", ""), "is from the issuer")
	back = e.authorize("/sign-in/provider", "ann").RequestURI()
	e.sees(e.read("GET "+back+"&error=access_denied&error_description=Not+assigned", ""), "refused the sign-in: Not assigned")

	back = e.authorize("/sign-in/provider", "ann").RequestURI()
	c.provider.SetDown(true)
	e.sees(e.read("GET "+back, ""), "identity provider is not answering")
	e.sees(e.read("GET /sign-in/provider", ""), "identity provider is not answering")
	c.provider.SetDown(false)
	c.configure(200, "mistyped", workplaceRules)
	e.sees(e.trySignIn("ann"), "check the client ID and secret")
	c.want(c.api(200, "GET /clients", ""), "clients.#", "0")
	c.want(c.api(200, "GET /people", ""), "people.#", "0")
}

func TestAReplayedCodeAndAReusedAddressAreRefused(t *testing.T) {
	c := newWorkplace(t)
	ann := c.newEmployee()
	back := ann.authorize("/sign-in/provider", "ann").RequestURI()
	copied := c.newEmployee()
	copied.cookies["launchpad-attempt"] = ann.cookies["launchpad-attempt"]
	ann.sees(ann.read("GET "+back, ""), "Sign out")
	copied.sees(copied.read("GET "+back, ""), "has expired or was used already")

	c.provider.SetAccount("newcomer", ssotest.Claims{"email": "ann@example.com", "groups": "payments"})
	copied.sees(copied.trySignIn("newcomer"), "with another account")
}

func TestUnsafeSignOnSettingsAreRefused(t *testing.T) {
	c := newWorkplace(t)
	for wanted, settings := range map[string]string{
		"must begin with https":     `"issuer":"http://idp.example","client_id":"x"`,
		"must be typed again":       `"issuer":"https://idp.example","client_id":"x"`,
		"needs the allowed domains": `"rules":[{"group":"*"}]`,
		"no team named":             `"rules":[{"group":"x","team":"Sales"}]`,
		"is required for a lead":    `"rules":[{"group":"x","role":"lead"}]`,
	} {
		if got := c.api(422, "PUT /sso", "{"+settings+"}").Raw; !strings.Contains(got, wanted) {
			t.Errorf("%s: got %s", settings, got)
		}
	}
	stored := c.api(200, "GET /sso", "").Raw
	if all := stored + c.api(200, "GET /activity", "").Raw; strings.Contains(all, ssotest.ClientSecret) {
		t.Errorf("the secret is shown in %s", all)
	}
	c.api(200, "PUT /sso", stored)
	c.signedIn("ann")
}

func TestADeviceCodeWorksOnceAndOnlyAfterItsApproval(t *testing.T) {
	c := newWorkplace(t)
	ann := c.signedIn("ann")
	device := c.oauth(200, "device_authorization", "surface=claude_code")
	page := "/device?user_code=" + strings.ToLower(strings.ReplaceAll(device.Get("user_code").String(), "-", "+"))
	c.newEmployee().open("POST "+page, "do=approve-device")
	ann.sees(ann.read("GET "+page, ""), "claude-code/2")
	c.want(c.oauth(400, "token", pollFor(device)), "error", `"authorization_pending"`)

	ann.read("POST "+page, "do=approve-device")
	tokens := c.oauth(200, "token", pollFor(device))
	c.want(tokens, "email", `"ann@example.com"`, "expires_in", "3600")
	if caller := c.works(tokens.Get("access_token").String(), 0, nil); caller.User != "ann@example.com" || caller.Team != "Payments" {
		t.Errorf("the token is that of %+v", caller)
	}
	c.works(tokens.Get("refresh_token").String(), 0, access.ErrUnknownKey)
	c.want(c.oauth(400, "token", pollFor(device)), "error", `"expired_token"`)
	ann.sees(ann.read("POST "+page, "do=approve-device"), "was used already")

	device = c.oauth(200, "device_authorization", "")
	ann.read("POST /device?user_code="+device.Get("user_code").String(), "do=decline-device")
	c.want(c.oauth(400, "token", pollFor(device)), "error", `"access_denied"`)

	device = c.oauth(200, "device_authorization", "")
	ann.read("POST /device?user_code="+device.Get("user_code").String(), "do=approve-device")
	if _, err := c.signOn.CollectTokens(device.Get("device_code").String(), time.Now().Add(sso.CodeLifetime)); !errors.Is(err, sso.ErrCodeExpired) {
		t.Errorf("an expired code got %v", err)
	}

	for range 10 {
		ann.read("GET /device?user_code=BBBB-BBBB", "")
	}
	ann.sees(ann.read("GET /device?user_code=BBBB-BBBB", ""), "Too many wrong codes")

	c.oauth(200, "revoke", "token="+tokens.Get("access_token").String())
	c.works(tokens.Get("access_token").String(), 0, access.ErrSignedOut)
	c.oauth(401, "token", "grant_type=refresh_token&refresh_token="+tokens.Get("refresh_token").String())
}

func TestTokensOutlastAnOutageAndAreRenewedOnlyWhileTheProviderVouches(t *testing.T) {
	c := newWorkplace(t)
	ann := c.signedIn("ann")
	token, refresh := ann.login("")
	renew := func(refresh string, after time.Duration) (admin.DeviceTokens, error) {
		return c.signOn.RefreshTokens(t.Context(), refresh, time.Now().Add(after))
	}

	c.provider.SetDown(true)
	_, err := renew(refresh, 55*time.Minute)
	if _, isDown := errors.AsType[*sso.UnavailableError](err); !isDown {
		t.Fatalf("during an outage, renewing got %v", err)
	}
	c.works(token, 59*time.Minute, nil)
	c.works(token, 61*time.Minute, access.ErrSignedOut)

	c.provider.SetDown(false)
	c.employ("ann", "search")
	second := must(renew(refresh, 2*time.Hour))
	otherTerminal := must(renew(refresh, 2*time.Hour))
	if team := c.works(second.Access, 150*time.Minute, nil).Team; team != "Search" {
		t.Errorf("after a change of groups, the team is %q", team)
	}
	if _, err := renew(refresh, 122*time.Minute); !errors.Is(err, access.ErrDenied) {
		t.Errorf("a used refresh token got %v", err)
	}

	c.provider.SetAccount("ann", nil)
	if _, err := renew(second.Refresh, 150*time.Minute); !errors.Is(err, access.ErrDenied) {
		t.Errorf("a disabled account got %v", err)
	}
	c.works(otherTerminal.Access, 150*time.Minute, access.ErrSignedOut)
	ann.sees(ann.read("GET /me", ""), "Sign in with your company account")
}

func TestALastingTokenEndsWhenItsHolderLeavesTheGroups(t *testing.T) {
	c := newWorkplace(t)
	token, refresh := c.signedIn("ann").login("scope=key")
	if refresh != "" {
		t.Error("a lasting token came with a refresh token")
	}
	c.provider.SetDown(true)
	if c.signOn.ConfirmDue(t.Context(), time.Now().Add(2*time.Hour)) == nil {
		t.Error("the outage was not reported")
	}
	c.works(token, 29*24*time.Hour, nil)
	c.provider.SetDown(false)
	c.employ("ann", "sales")
	if err := c.signOn.ConfirmDue(t.Context(), time.Now().Add(2*time.Hour)); err != nil {
		t.Fatal(err)
	}
	c.works(token, 0, access.ErrSignedOut)
}

func TestADeveloperManagesOnlyTheirOwnKeys(t *testing.T) {
	c := newWorkplace(t)
	ann, lee := c.signedIn("ann"), c.signedIn("lee")
	key := ann.ownKey()
	id := c.works(key, 29*24*time.Hour, nil).KeyID
	c.works(key, 31*24*time.Hour, access.ErrExpiredKey)
	lee.sees(lee.read("POST /me", "do=revoke-own-key&subject="+id), "You have no such key")

	// A leaked key must not be able to make more.
	holder := c.newEmployee()
	holder.sees(holder.read("POST /me", "do=show-own&key="+key), "ann@example.com")
	if made := holder.ownKey(); made != "" {
		t.Errorf("a key made the key %s", made)
	}
	ann.read("POST /me", "do=revoke-own-key&subject="+id)
	c.works(key, 0, access.ErrRevokedKey)
}

func TestADeveloperAsksForARaiseWhichOnlyTheirOwnLeadDecides(t *testing.T) {
	c := newWorkplace(t)
	ann, lee, sam := c.signedIn("ann"), c.signedIn("lee"), c.signedIn("sam")
	const limits = `{"limits":[{"dimension":"cost","window":"month","amount":"50"}]}`
	c.api(200, "PUT /clients/ann@example.com/limits", limits)
	c.api(200, "PUT /clients/lee@example.com/limits", limits)
	ask := func(client, amount string) string {
		limit := url.Values{"scope": {"client"}, "name": {client}, "dimension": {"cost"}}
		return ann.read("POST /me", url.Values{"do": {"ask-for-raise"}, "limit": {limit.Encode()}, "by": {amount}, "reason": {"<b>Migration</b>"}}.Encode())
	}
	ann.sees(ask("lee@example.com", "20"), "no such limit")
	ann.sees(ask("ann@example.com", "0"), "more than 0")
	ask("ann@example.com", "10")
	ann.sees(ask("ann@example.com", "$20"), "Waiting")
	c.want(c.api(200, "GET /alerts", ""), "alerts.#.team", `["Payments"]`)
	requests := c.api(200, "GET /raise-requests", "")
	c.want(requests, "requests.#.by", `["20"]`)

	grant := "do=grant-raise&subject=" + requests.Get("requests.0.id").String()
	sam.sees(sam.read("GET /clients?view=raises", ""), "No requests")
	if got := sam.open("POST /clients?view=raises", grant).Code; got != http.StatusForbidden {
		t.Errorf("another team's lead got %d", got)
	}
	lee.sees(lee.read("POST /clients?view=raises", grant), "Granted")
	lee.sees(lee.read("POST /clients?view=raises", grant), "granted this request already")
	c.want(c.api(200, "GET /clients/ann@example.com/limits", ""), "limits.0.remaining", `"70"`)
	ann.sees(ann.read("GET /me", ""), "By lee@example.com")
}

package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"launchpad/internal/access"
	"launchpad/internal/base/pages"
)

func attribute(node *html.Node, name string) (value string, found bool) {
	i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return node.Attr[i].Val, true
}

// postedBy returns what a browser would post from a form as it stands.
func postedBy(form *html.Node) url.Values {
	values := url.Values{}
	for node := range form.Descendants() {
		name, _ := attribute(node, "name")
		value, _ := attribute(node, "value")
		kind, _ := attribute(node, "type")
		_, checked := attribute(node, "checked")
		_, selected := attribute(node, "selected")
		switch {
		case node.Type != html.ElementNode:
		case node.Data == "input" && (kind != "checkbox" || checked):
			values.Add(name, value)
		case node.Data == "textarea" && node.FirstChild != nil:
			values.Add(name, strings.ReplaceAll(node.FirstChild.Data, "\n", "\r\n"))
		case node.Data == "option" && node.Parent.Data == "select":
			if name, _ := attribute(node.Parent, "name"); selected || !values.Has(name) {
				values.Set(name, value)
			}
		}
	}
	return values
}

// filled returns what a page's form posts once some of its fields, given as name and value pairs, have been typed in.
func (s *site) filled(page, action, subject string, pairs ...string) string {
	s.t.Helper()
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		if node.Type != html.ElementNode || node.Data != "form" {
			continue
		}
		if values := postedBy(node); values.Get("do") == action && values.Get("subject") == subject {
			for pair := range slices.Chunk(pairs, 2) {
				values.Set(pair[0], pair[1])
			}
			return values.Encode()
		}
	}
	s.t.Fatalf("the page has no form %s for %q", action, subject)
	return ""
}

func TestAStaleFormSavedAgainKeepsWhatItDidNotTouch(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /teams", `{"name":"ml"}`)
	for _, weight := range []string{"3", "not a number"} {
		name := "ci-" + weight[:1]
		path := "/clients/" + name
		s.api(201, "POST /clients", `{"name":"`+name+`"}`)
		opened := s.page(cookie, path)
		s.api(200, "PATCH "+path, `{"team":"ml","models":["coder"],"optimize_prompts":true,"weight":2}`)

		refused := s.submit(cookie, path, s.filled(opened, "edit-client", "", "weight", weight))
		s.shows(refused, "Someone else changed this from “No team”", "Someone else changed this to “2”")
		s.submit(cookie, path, s.filled(refused, "edit-client", "", "weight", "3"))
		s.want(s.api(200, "GET "+path, ""), "team", `"ml"`, "models", `["coder"]`, "optimize_prompts", "true", "weight", "3")
	}
}

func TestLineEndsAreNoChangeToAField(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /providers", `{"name":"lan","base_url":"http://127.0.0.1/v1","models":["a","b"]}`)
	opened := s.page(cookie, pages.Configurations)
	s.api(200, "PATCH /providers/lan", `{"models":["c","d"]}`)
	refused := s.submit(cookie, pages.Configurations, s.filled(opened, "edit-provider", "lan", "base_url", "http://127.0.0.1/v2"))
	s.submit(cookie, pages.Configurations, s.filled(refused, "edit-provider", "lan"))
	s.want(s.api(200, "GET /providers/lan", ""), "models", `["c","d"]`, "base_url", `"http://127.0.0.1/v2"`)
}

func TestARefusedFormHoldsItsSecretAndNeverShowsIt(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	const path, secret = pages.Configurations, "hunter2-hunter2"
	page := s.page(cookie, path)
	page = s.submit(cookie, path, s.filled(page, "add-provider", "", "kind", "compatible", "name", "lan", "key", secret, "base_url", "nowhere"))
	page = s.submit(cookie, path, s.filled(page, "add-provider", "", "base_url", "still nowhere"))
	if strings.Contains(page, secret) {
		t.Error("the form came back with its secret")
	}
	mended := s.filled(page, "add-provider", "", "base_url", "http://127.0.0.1/v1")

	other := must(s.Directory.SignIn("admin", password, time.Now()))
	s.shows(s.submit("launchpad="+other, path, mended), "API key must be typed again")
	s.api(404, "GET /providers/lan", "")

	s.shows(s.submit(cookie, path, mended), "Provider added")
	s.want(s.api(200, "GET /providers/lan", ""), "has_key", "true")
}

func TestTheEndOfASessionIsSaidToHavePreventedAChangeOrADownload(t *testing.T) {
	s := newSite(t)
	s.signIn()
	for _, c := range []struct{ request, back, says string }{
		{"POST /clients?view=teams", "/clients?view=teams", "your last change was not made"},
		{"GET /settings/pricing/list.csv", "/usage?range=7d", "nothing was downloaded"},
	} {
		signIn := s.send(c.request, "do=create-team&name=ml", "Referer", "http://example.com/usage?range=7d").Header().Get("Location")
		s.shows(s.page("", signIn), c.says)
		entered := s.send("POST "+signIn, "name=admin&password="+password)
		if got := entered.Header().Get("Location"); got != c.back {
			t.Errorf("%s leads back to %s", c.request, got)
		}
		s.shows(s.page("launchpad="+entered.Result().Cookies()[0].Value, c.back), c.says)
	}
}

func TestOnlyTheNewestPasswordLinkWorks(t *testing.T) {
	s := newSite(t)
	s.api(201, "POST /administrators", `{"name":"bob","role":"viewer"}`)
	s.api(201, "POST /administrators", `{"name":"eve","role":"viewer"}`)
	link := func(name string) string {
		return s.api(201, "POST /administrators/"+name+"/password-link", "").Get("path").Str
	}
	setup := pages.Password(must(s.Directory.SetupLink(time.Now())))
	reset := link("admin")
	first, others, second := link("bob"), link("eve"), link("BOB")
	for path, want := range map[string]int{first: 410, second: 200, others: 200, setup: 410, reset: 200} {
		if got := s.send("GET "+path, "").Code; got != want {
			t.Errorf("a link got %d, want %d", got, want)
		}
	}
}

func TestAViewerChangesTheirOwnPassword(t *testing.T) {
	s := newSite(t)
	must(s.Directory.CreateAdmin("admin", "bob", access.RoleViewer))
	cookie := "launchpad=" + s.setPassword(must(s.Directory.PasswordLink("admin", "bob", time.Now()))).Value
	const newPassword = "a-newer-password"
	const form = "do=change-password&password=" + newPassword + "&again=" + newPassword + "&current="
	s.shows(s.send("POST /account", form+"a-wrong-guess", "Cookie", cookie).Body.String(), "Current password is wrong")

	changed := s.send("POST /account", form+password, "Cookie", cookie)
	s.shows(s.page("launchpad="+changed.Result().Cookies()[0].Value, "/account"), "Password changed")
	if got := s.send("GET /", "", "Cookie", cookie).Code; got != http.StatusSeeOther {
		t.Errorf("the earlier session got %d", got)
	}
	if _, err := s.Directory.SignIn("bob", newPassword, time.Now()); err != nil {
		t.Error(err)
	}
}

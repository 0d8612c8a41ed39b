package web_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestASettingThatAnotherAdminChangedIsNotOverwrittenSilently(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /providers", `{"name":"lan","base_url":"http://127.0.0.1/v1"}`)
	s.api(200, "PUT /aliases", `{"name":"smart","models":["lan/a"]}`)
	s.submit(cookie, "/settings/routing", "do=rate&model=lan/a&tier=basic")
	s.submit(cookie, "/settings/routing", "do=save-rule&name=hard&tier=basic&phrases=prove")
	s.api(201, "POST /teams", `{"name":"ml"}`)
	s.api(201, "POST /administrators", `{"name":"abe","role":"viewer"}`)
	s.api(201, "POST /clients", `{"name":"ci"}`)
	s.api(200, "PUT /clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"5"}]}`)
	limit := "subject=" + url.QueryEscape("action=block&basis=estimated&dimension=cost&name=ci&scope=client&target=all&window=month")
	const done = `<p class="toast" role="status">`
	const secret = "&secret=hunter2-hunter2-hunter2"
	for _, c := range []struct{ path, action, first, second string }{
		{"/settings/names", "save-alias", "subject=smart&first=lan/b", "subject=smart&first=lan/c"},
		{"/settings/routing", "rate", "subject=lan/a&model=lan/a&tier=standard", "subject=lan/a&model=lan/a&tier=advanced"},
		{"/settings/routing", "save-rule", "subject=hard&name=hard&tier=standard&phrases=a", "subject=hard&name=hard&tier=advanced&phrases=b"},
		{"/settings/routing", "default-tier", "default_tier=basic", "default_tier=advanced"},
		{"/settings/routing", "classifier", "confidence_floor_percent=11", "confidence_floor_percent=12"},
		{"/settings/configurations", "cache-lifetime", "ttl=5", "ttl=6"},
		{"/settings/pricing", "add-price", "model=lan/a&input_per_million=1&output_per_million=1", "model=lan/a&input_per_million=2&output_per_million=2"},
		{"/settings/configurations", "add-default-limit", "dimension=cost&window=day&amount=1", "dimension=cost&window=day&amount=2"},
		{"/clients/ci", "raise-limit", limit + "&by=1", limit + "&by=2"},
		{"/clients?view=teams", "edit-team", "subject=ml&share_cache=true", "subject=ml"},
		{"/settings/administrators", "set-role", "subject=abe&role=admin", "subject=abe&role=viewer"},
		{"/settings/configurations", "set-webhook", "url=http://127.0.0.1/a" + secret, "url=http://127.0.0.1/b" + secret},
	} {
		subject := ""
		if strings.HasPrefix(c.first, "subject=") {
			subject = `<input type="hidden" name="subject"[^>]*>\s*`
		}
		opened := regexp.MustCompile(`value="` + c.action + `">\s*` + subject + `<h2[^>]*>[^<]*</h2>\s*(?:<input type="hidden"[^>]*>\s*)*?<input type="hidden" name="seen" value="(\w+)"`)
		form := func() string {
			match := opened.FindStringSubmatch(s.page(cookie, c.path))
			if match == nil {
				t.Fatalf("the form %s does not say what it has seen", c.action)
			}
			return "do=" + c.action + "&seen=" + match[1] + "&"
		}
		both := form()
		s.shows(s.submit(cookie, c.path, both+c.first), done)
		refused := s.submit(cookie, c.path, both+c.second)
		s.shows(refused, "Someone else just changed this")
		if strings.Contains(refused, "hunter2") {
			t.Errorf("the form %s comes back with its secret", c.action)
		}
		s.shows(s.submit(cookie, c.path, form()+c.second), done)
	}
}

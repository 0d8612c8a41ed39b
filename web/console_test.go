package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/gpu"
	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
)

const password = "correct-horse-battery"

func (s *site) setPassword(token string) *http.Cookie {
	return s.send("POST "+pages.Password(token), "password="+password+"&again="+password).Result().Cookies()[0]
}

// signIn sets the first admin's password, and returns the Cookie header of the session.
func (s *site) signIn() string {
	cookie := s.setPassword(must(s.Directory.SetupLink(time.Now())))
	return cookie.Name + "=" + cookie.Value
}

// submit posts a form as a browser would, and returns the page that follows.
func (s *site) submit(cookie, path, form string) string {
	s.t.Helper()
	response := s.send("POST "+path, form, "Cookie", cookie, "Sec-Fetch-Site", "same-origin")
	if response.Code != http.StatusSeeOther {
		s.t.Fatalf("%s %s: got %d", path, form, response.Code)
	}
	return s.page(cookie, response.Header().Get("Location"))
}

func (s *site) page(cookie, path string) string {
	return s.send("GET "+path, "", "Cookie", cookie).Body.String()
}

func (s *site) shows(page string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			s.t.Errorf("%q is not in %s", text, regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))
		}
	}
}

func TestOnlySignInIsOpenAndAViewerCannotPost(t *testing.T) {
	s := newSite(t)
	must(s.Directory.CreateAdmin("admin", "bob", access.RoleViewer))
	viewer := s.setPassword(must(s.Directory.PasswordLink("admin", "bob", time.Now())))
	open := regexp.MustCompile(`^/(sign-in(/provider|/callback)?|sign-out|\.well-known/oauth-authorization-server|oauth/\w+|device|me(/conversations(/turns)?)?|key/:token|password/:token|assets/:name)$`)
	for _, route := range s.router.Routes() {
		if open.MatchString(route.Path) {
			continue
		}
		request := route.Method + " " + route.Path
		got := s.send(request, "")
		if got.Code != 401 && !strings.HasPrefix(got.Header().Get("Location"), "/sign-in") {
			t.Errorf("%s with no session: got %d", request, got.Code)
		}
		if route.Method == http.MethodPost && got.Code != 401 {
			if got := s.send(request, "do=create-client&name=x", "Cookie", viewer.Name+"="+viewer.Value).Code; got != 403 {
				t.Errorf("%s by a viewer: got %d", request, got)
			}
		}
	}
}

func TestAnotherSiteCannotPost(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	for _, path := range []string{"/clients", "/sign-in", "/sign-out"} {
		for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://other.example"}} {
			if got := s.send("POST "+path, "do=create-client&name=x", "Cookie", cookie, header[0], header[1]).Code; got != 403 {
				t.Errorf("%s with %v: got %d", path, header, got)
			}
		}
	}
	if clients := s.Directory.Clients(); len(clients) > 0 {
		t.Errorf("made %v", clients)
	}
}

func TestTheCookieIsGuardedAndEndsWithSignOut(t *testing.T) {
	for _, tls := range []bool{false, true} {
		s := newSite(t, func(s *site) { s.served.Site.TLSProxy = tls })
		c := s.setPassword(must(s.Directory.SetupLink(time.Now())))
		if !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != tls || strings.HasPrefix(c.Name, "__Host-") != tls {
			t.Errorf("with TLS %t: %v", tls, c)
		}
		cookie := c.Name + "=" + c.Value
		s.shows(s.send("GET /", "", "Cookie", cookie).Header().Get("Content-Security-Policy"), "default-src 'none'")
		s.shows(s.submit(cookie, "/sign-out", ""), "Sign in")
		if got := s.send("GET /", "", "Cookie", cookie).Code; got != http.StatusSeeOther {
			t.Errorf("after sign-out: got %d", got)
		}
	}
}

func TestGuessingIsSlowedAndSigningInIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.signIn()
		try := func(password string) int { return s.send("POST /sign-in", "name=admin&password="+password).Code }
		for range 12 {
			if got := try(password); got != http.StatusSeeOther {
				t.Fatalf("the right password: got %d", got)
			}
		}
		for range 10 {
			try("wrong")
		}
		if got := try(password); got != http.StatusTooManyRequests {
			t.Errorf("after ten guesses: got %d", got)
		}
		time.Sleep(time.Minute)
		if got := try(password); got != http.StatusSeeOther {
			t.Errorf("a minute later: got %d", got)
		}
	})
}

func TestSignInLeadsOnlyToOurOwnPages(t *testing.T) {
	s := newSite(t)
	s.signIn()
	for next, want := range map[string]string{
		"/usage?client=ci": "/usage?client=ci", "//other.example": "/", `/\other.example`: "/", "/\t/other.example": "/", "https://other.example": "/",
	} {
		if got := s.send("POST /sign-in?next="+url.QueryEscape(next), "name=admin&password="+password).Header().Get("Location"); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestAKeyIsShownOnce(t *testing.T) {
	s := newSite(t)
	cookie, secret := s.signIn(), regexp.MustCompile(`lp_[a-z0-9]{26}`)
	must(s.Directory.Authenticate(secret.FindString(s.submit(cookie, "/clients", "do=create-client&name=ci")), time.Now()))
	if again := secret.FindString(s.page(cookie, "/clients/ci") + s.page(cookie, "/activity")); again != "" {
		t.Errorf("%s is shown again", again)
	}
}

func TestAKeyWorksThroughItsLastDay(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.api(201, "POST /clients", `{"name":"ci"}`)
	s.shows(s.submit(cookie, "/clients/ci", "do=create-key&expires=2001-01-01"), "Last day is in the past")
	s.submit(cookie, "/clients/ci", "do=create-key&label=a&expires=2099-03-31")
	s.submit(cookie, "/clients/ci", "do=create-key&label=b&expires=9999-12-31")
	s.want(s.api(200, "GET /clients/ci/keys", ""), `keys.#(label=="a").expires`, `"2099-04-01T00:00:00+09:00"`, "keys.#", "2")
}

func TestTwoAdminsDoNotOverwriteEachOther(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.submit(cookie, "/clients", "do=create-client&name=ci")
	s.submit(cookie, "/clients/ci", "do=add-limit&dimension=cost&window=day&amount=5")
	for path, forms := range map[string][]string{
		"/settings/pricing": {"do=set-price&subject=coder&seen=unset&output_per_million=1&input_per_million="},
		"/clients/ci":       {"do=edit-client&seen=1&weight=", "do=edit-limit&subject=" + url.QueryEscape("action=block&basis=estimated&dimension=cost&name=ci&scope=client&target=all&window=day") + "&seen=1&amount="},
	} {
		for _, form := range forms {
			s.shows(s.submit(cookie, path, form+"7"), "saved")
			s.shows(s.submit(cookie, path, form+"88"), "Someone else", `value="88"`, "data-reopen")
		}
	}
	s.want(s.api(200, "GET /prices", ""), "prices.0.input_per_million", `"7"`)
	s.want(s.api(200, "GET /clients/ci", ""), "weight", "7")
	s.want(s.api(200, "GET /limits", ""), "limits.0.amount", `"7"`)
}

func TestLongListsArePagedAndStillAddUp(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	for i := range 120 {
		s.use(must(s.served.Service.CreateClient(admin.CommandLine(), fmt.Sprintf("client-%03d", i), access.ClientSettings{})).Name, time.Now())
	}
	s.shows(s.page(cookie, "/clients?page=3"), "101 to 120 of 120", "client-119")
	s.shows(s.page(cookie, "/clients?page=99&q=T-07"), "client-079")
	s.shows(s.page(cookie, "/usage?by=client"), "20 others", "192,000", "1,152,000")
	s.shows(s.page(cookie, "/activity"), "client-119", "before=72")
}

func TestAnOddUsageAddressIsAnsweredOrExplained(t *testing.T) {
	s := newSite(t)
	cookie := s.signIn()
	s.use("ci", time.Now())
	for query, want := range map[string]string{
		"by=colour": "is not one of", "from=soon": "is not a date", "from=2026-02-03&to=2026-02-01": "ends before",
		"from=0001-01-02&to=9999-12-31": "9,600", "to=9999-12-31": "9,600", "from=9999-01-01": "No requests",
		"sort=x&chart=x&range=12m": "Tokens by month", "without=team&by=end_user": "Not reported", "client=gone": "clear the filters",
	} {
		s.shows(s.page(cookie, "/usage?"+query), want)
	}
}

func TestAMissingGPUReadingIsNotZero(t *testing.T) {
	s := newSite(t, func(s *site) {
		s.GPUs = func() gpu.Snapshot {
			return gpu.Snapshot{Time: time.Now(), Stale: true, Cause: "the driver stopped answering", Devices: []gpu.Device{{
				Name: "H100", PowerWatts: new(699.6), PowerLimitWatts: new(700.0), Throttling: []string{"power cap"},
				MemoryUsedBytes: new(uint64(41 << 30)), MemoryTotalBytes: new(uint64(80 << 30)),
			}}}
		}
	})
	page := s.page(s.signIn(), "/")
	s.shows(page, "not reported", "700 W of 700 W", "41.0 GiB of 80.0 GiB", "The driver stopped answering")
	if strings.Contains(page, "power cap") {
		t.Error("the power cap is shown as a fault")
	}
}

// BenchmarkPages renders each page over a month of 100,000 requests from 50 clients.
func BenchmarkPages(b *testing.B) {
	s := newSite(b)
	cookie := s.signIn()
	var clients sync.WaitGroup
	for i := range 50 {
		name := must(s.served.Service.CreateClient(admin.CommandLine(), fmt.Sprint("client-", i), access.ClientSettings{})).Name
		clients.Go(func() {
			for j := range 2000 {
				s.use(name, time.Now().Add(-time.Duration(j)*30*24*time.Hour/2000))
			}
		})
	}
	clients.Wait()
	for _, path := range []string{"/", "/usage", "/usage?range=30d&by=client", "/clients", "/clients/client-1", "/activity", "/settings/pricing"} {
		b.Run("page="+strings.ReplaceAll(path[1:], "/", "."), func(b *testing.B) {
			for b.Loop() {
				s.page(cookie, path)
			}
		})
	}
}

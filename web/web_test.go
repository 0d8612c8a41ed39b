package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/tidwall/gjson"

	"launchpad/internal/admin"
	"launchpad/internal/admin/admintest"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/web"
	"launchpad/web/console"
)

const adminToken = "operator-token"

// site is the console and the admin API over a real store, with no engine behind it.
type site struct {
	admin.Deps
	served web.Deps
	t      testing.TB
	router *gin.Engine
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t testing.TB, options ...func(*site)) *site {
	parts := admintest.Deps(t)
	served := web.Deps{Gate: admin.NewGate(parts.Directory, adminToken), Log: parts.Log, Site: console.Site{Zone: parts.Zone}}
	s := &site{Deps: parts, served: served, t: t}
	for _, option := range options {
		option(s)
	}
	s.served.Service = admin.New(s.Deps)
	s.router = route(s.served)
	return s
}

func route(deps web.Deps) *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	router, w := gin.New(), web.New(deps)
	w.Register(router)
	router.NoRoute(w.NotFound)
	return router
}

// send makes a request such as "GET /", with headers in name and value pairs.
func (s *site) send(pattern, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(pattern, " ")
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as a browser's form and curl -d both say
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	s.router.ServeHTTP(response, request)
	return response
}

// api calls the admin API, and wants the given status.
func (s *site) api(status int, pattern, body string) gjson.Result {
	s.t.Helper()
	response := s.send(strings.Replace(pattern, " ", " /api/v1", 1), body, "Authorization", "Bearer "+adminToken)
	if response.Code != status {
		s.t.Fatalf("%s %s: got %d %s, want %d", pattern, body, response.Code, response.Body, status)
	}
	return gjson.Parse(response.Body.String())
}

func (s *site) want(got gjson.Result, pathsAndValues ...string) {
	s.t.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		path := pathsAndValues[i]
		want := pathsAndValues[i+1]
		if got.Get(path).Raw != want {
			s.t.Errorf("%s is %s, want %s in %s", path, got.Get(path).Raw, want, got.Raw)
		}
	}
}

// use records a request of 400 fresh tokens, 9,600 cache reads and 60 of output.
func (s *site) use(client string, at time.Time) {
	row := &meter.Row{ID: meter.NewID(at), Outcome: meter.Answered, Rates: s.Book.Price("coder").Rates}
	row.Labels[meter.Client], row.Labels[meter.Model] = client, "coder"
	row.Price(pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}, meter.Computed)
	if err := s.Ledger.Commit(row); err != nil {
		s.t.Fatal(err)
	}
}

func TestUnknownPathsAreAnsweredInKind(t *testing.T) {
	s := newSite(t)
	for path, kind := range map[string]string{"/api/v1/nothing": "application/problem+json", "/nothing": "text/html", "/assets/nothing": "text/plain"} {
		if got := s.send("GET "+path, ""); got.Code != http.StatusNotFound || !strings.HasPrefix(got.Header().Get("Content-Type"), kind) {
			t.Errorf("%s: got %d %s", path, got.Code, got.Header().Get("Content-Type"))
		}
	}
}

func BenchmarkStartUp(b *testing.B) {
	s := newSite(b)
	for b.Loop() {
		route(s.served)
	}
}

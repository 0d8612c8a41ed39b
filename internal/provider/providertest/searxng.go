package providertest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// SearXNG stands in for that search service. Whatever it is asked, it finds Pages.
type SearXNG struct {
	URL string
	// Status, unless it is 0, is the whole answer.
	Status atomic.Int64

	mu      sync.Mutex
	queries []string
}

// Pages is what a SearXNG finds.
var Pages = []map[string]any{
	{"url": "https://go.example/doc/tides", "title": "Tide tables", "content": "High water is at 14:07.", "publishedDate": "2026-12-01T00:00:00", "score": 2.0},
	{"url": "https://blog.example/tides", "title": `On "tides"`, "content": "The moon\n does it.", "publishedDate": nil, "score": 1.0},
	{"url": "javascript:void(0)", "title": "No page"},
}

// NewSearXNG starts a stand-in, which stops with the test.
func NewSearXNG(t testing.TB) *SearXNG {
	s := &SearXNG{}
	server := httptest.NewServer(http.HandlerFunc(s.search))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *SearXNG) search(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/search" || r.FormValue("format") != "json" {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	s.queries = append(s.queries, r.FormValue("q"))
	s.mu.Unlock()
	if status := s.Status.Load(); status != 0 {
		w.WriteHeader(int(status))
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"query": r.FormValue("q"), "results": Pages, "unresponsive_engines": [][]string{{"one", "timeout"}}})
}

// Queries lists what it has been asked, oldest first.
func (s *SearXNG) Queries() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queries)
}

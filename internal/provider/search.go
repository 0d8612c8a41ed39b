package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"launchpad/internal/dialect"
)

// Limits on one search.
const (
	searchTimeout  = 20 * time.Second
	maxSearchBytes = 4 << 20
	maxTitle       = 200
	maxExcerpt     = 1000
)

// SearchService is a provider that searches the web, as it was when it was looked up.
type SearchService struct {
	Provider
	at *endpoint
}

// SearchService returns the first search service, by name, that mayReach allows. There is none while egress is stopped.
func (r *Registry) SearchService(mayReach func(provider string) bool) (found SearchService, ok bool) {
	if r.Stopped() {
		return found, false
	}
	for name, e := range *r.endpoints.Load() {
		if e.Kind == SearXNG && mayReach(name) && (!ok || name < found.Name) {
			found, ok = SearchService{e.Provider, e}, true
		}
	}
	return found, ok
}

// searxngAnswer is the part of SearXNG's JSON that we read.
type searxngAnswer struct {
	Results *[]struct {
		Title, URL, Content, PublishedDate string
	}
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
}

// bang matches the marks with which a word of a SearXNG query chooses an engine, or asks for a redirect.
var bang = regexp.MustCompile(`(^|\s)!+`)

// Search sends a query, and returns the pages found, best first. Its error never holds the query.
func (s SearchService) Search(ctx context.Context, query string) ([]dialect.Page, error) {
	if s.Problem != "" {
		return nil, errors.New(s.Problem)
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.BaseURL+"/search", nil)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = url.Values{"q": {bang.ReplaceAllString(query, "$1")}, "format": {"json"}}.Encode()
	req.Header.Set("User-Agent", "launchpad")
	if s.at.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.at.key)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("the search service did not answer: %w", err)
	}
	defer resp.Body.Close()
	return readPages(resp)
}

func readPages(resp *http.Response) (pages []dialect.Page, err error) {
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden:
		return nil, errors.New("the search service answered 403; add json to search.formats in its settings.yml")
	case http.StatusTooManyRequests:
		return nil, errors.New("the search service answered 429; let this machine through its limiter")
	default:
		return nil, fmt.Errorf("the search service answered with status %d", resp.StatusCode)
	}
	var answer searxngAnswer
	if json.NewDecoder(io.LimitReader(resp.Body, maxSearchBytes)).Decode(&answer) != nil || answer.Results == nil {
		return nil, errors.New("the search service's answer is not SearXNG's JSON; check its base URL")
	}
	for _, result := range *answer.Results {
		if len(result.URL) <= maxURL {
			date, _, _ := strings.Cut(result.PublishedDate, "T")
			pages = append(pages, dialect.Page{
				Title: oneLine(result.Title, maxTitle), URL: result.URL, Excerpt: oneLine(result.Content, maxExcerpt), Date: oneLine(date, maxTitle),
			})
		}
	}
	if len(pages) == 0 && len(answer.Unresponsive) > 0 {
		return nil, errors.New("the search service found nothing, and says that its engines did not answer")
	}
	return pages, nil
}

// oneLine returns at most limit bytes of a text, with single spaces between its words.
func oneLine(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

package search

import (
	"net/url"
	"slices"
	"strings"

	"launchpad/internal/dialect"
)

// pagesShown is the most results of one search that the model reads.
const pagesShown = 8

// Query returns what to ask the service for. Not every search engine obeys site:, so Keep checks the results too.
func (s *Session) Query(words string) string {
	const mostSites = 8
	if len(s.Tool.Allowed) > mostSites {
		return words
	}
	var sites []string
	for _, domain := range s.Tool.Allowed {
		host, _ := splitDomain(domain)
		sites = append(sites, "site:"+host)
	}
	return strings.TrimSpace(words + " " + strings.Join(sites, " OR "))
}

// Keep returns the first pages that lie in the client's allowed domains, and not in its blocked ones.
func (s *Session) Keep(pages []dialect.Page) (kept []dialect.Page) {
	for _, page := range pages {
		address, err := url.Parse(page.URL)
		if err != nil || address.Scheme != "https" && address.Scheme != "http" {
			continue
		}
		covers := func(domain string) bool { return isWithin(address, domain) }
		isAllowed := len(s.Tool.Allowed) == 0 || slices.ContainsFunc(s.Tool.Allowed, covers)
		if isAllowed && !slices.ContainsFunc(s.Tool.Blocked, covers) && len(kept) < pagesShown {
			kept = append(kept, page)
		}
	}
	return kept
}

// isWithin reports whether an address is on a domain or one of its subdomains, and under its path if it has one.
func isWithin(address *url.URL, domain string) bool {
	wantedHost, wantedPath := splitDomain(domain)
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	return strings.HasSuffix("."+host, "."+wantedHost) && strings.HasPrefix(address.Path+"/", wantedPath)
}

// splitDomain reads a domain as people write it. The path ends in a slash.
func splitDomain(domain string) (host, path string) {
	if _, rest, hasScheme := strings.Cut(domain, "://"); hasScheme {
		domain = rest
	}
	host, path, _ = strings.Cut(strings.TrimSpace(domain), "/")
	path, _, _ = strings.Cut(path, "*")
	return strings.ToLower(strings.TrimPrefix(host, "*.")), strings.TrimSuffix("/"+path, "/") + "/"
}

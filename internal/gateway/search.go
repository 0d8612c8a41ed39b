package gateway

// planSearch decides what becomes of a request's web search tool.
func (g *Gateway) planSearch(r *request) {
	if r.parsed.WebSearch != nil {
		r.parsed = r.parsed.WithoutWebSearch("no search service is set up for this key; an administrator can add one")
	}
}

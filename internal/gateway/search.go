package gateway

import (
	"context"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/search"
	"launchpad/internal/provider"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

var errNoSearchService = &dialect.Error{Status: http.StatusForbidden, Message: "the client may no longer reach the search service"}

// searchPlan is what becomes of a request's web search tool.
type searchPlan struct {
	// session is nil unless we search for the model.
	session *search.Session
	// whyNot is the reason that we do not. It is "" for a request that has no such tool.
	whyNot string
}

// planSearch decides whether the model may search, and gives it the means if so.
func (g *Gateway) planSearch(r *request) {
	if r.parsed.WebSearch == nil {
		return
	}
	_, hasService := g.providers.SearchService(r.in.Caller.MayReach)
	_, nameIsFree := r.parsed.OfferingWebSearch()
	switch {
	case g.providers.Stopped():
		r.search.whyNot = "an administrator has stopped all requests to providers"
	case !hasService:
		r.search.whyNot = "this key may use no search service; an administrator can add one and allow it"
	case !nameIsFree:
		r.search.whyNot = "another tool has its name"
	default:
		r.search.session = search.NewSession(r.in.Endpoint.Codec(), r.parsed)
	}
	r.parsed = r.search.applyTo(r.parsed)
}

// applyTo returns a request that has just been read as its model is to get it.
func (p searchPlan) applyTo(req *dialect.Request) *dialect.Request {
	switch {
	case p.session != nil:
		return p.session.Offer(req)
	case p.whyNot != "":
		return req.WithoutWebSearch(p.whyNot)
	}
	return req
}

// searchingOutput is an output from which the model's searches are taken out.
type searchingOutput struct {
	output
	session *search.Session
}

func (o searchingOutput) Writer() dialect.Writer { return o.session.Writer(o.output.Writer()) }

func (o searchingOutput) Discard(req *dialect.Request) {
	o.output.Discard(req)
	o.session.Restart(req)
}

// runSearches runs the searches that the model has asked for, and shows them to the client. It returns how many it billed.
func (g *Gateway) runSearches(ctx context.Context, r *request, out searchingOutput) (billed int64) {
	asked := out.session.Asked()
	for i := range asked {
		if asked[i].Failure != "" {
			continue
		}
		pages, failure := g.searchOnce(ctx, r, out.session.Query(asked[i].Query))
		asked[i].Pages = out.session.Keep(pages)
		asked[i].Failure = failure
		if failure == "" {
			billed++
		}
	}
	show := func(dst, _ []byte) ([]byte, error) { return out.session.Show(dst, out.output.Writer()), nil }
	_ = out.Render(nil, show) // Showing cannot fail.
	out.Flush(false)
	return billed
}

// searchOnce authorizes, holds, sends and settles one search. Once it is sent, it has a row of its own.
func (g *Gateway) searchOnce(ctx context.Context, r *request, query string) ([]dialect.Page, dialect.SearchFailure) {
	began := time.Now()
	entry := meter.Attempt{Model: meter.SearchModel, Outcome: meter.Refused}
	defer func() {
		entry.Took = time.Since(began)
		r.tries = append(r.tries, entry)
	}()
	service, err := g.authorizeSearch(r)
	if err != nil {
		entry.Reason = Explain(err).Message
		return nil, dialect.SearchUnavailable
	}
	entry.Provider = service.Name
	query, err = g.maskQuery(ctx, r, service.Name, query)
	if err != nil {
		entry.Reason = Explain(err).Message
		return nil, dialect.SearchInvalid
	}
	row := newSearchRow(r, service)
	hold, err := g.holdPart(ctx, quota.Claim{Labels: row.Labels, Fee: row.Cost, Final: true})
	if err != nil {
		entry.Reason = Explain(err).Message
		return nil, dialect.SearchLimited
	}
	row.ID = meter.NewID(hold.At)
	service, err = g.clearSearch(ctx, r, row)
	if err != nil {
		g.ledger.Abandon(row.ID)
		g.enforcer.Release(hold, time.Now())
		entry.Reason = Explain(err).Message
		return nil, dialect.SearchUnavailable
	}

	// A search that has left is paid for, so a hang-up does not end it.
	pages, err := service.Search(g.lifetime, query)
	var failure dialect.SearchFailure
	if err != nil {
		g.log.Warn("a web search failed", "client", r.in.Caller.Client, "provider", service.Name, "cause", err)
		failure = dialect.SearchUnavailable
		row.Outcome = meter.Failed
		row.HTTPStatus = http.StatusBadGateway
		row.Reason = err.Error()
		row.Searches = 0
		row.Price(pricing.Tokens{}, meter.Computed)
	}
	row.Took = time.Since(began)
	_ = g.enforcer.Settle(hold, row, time.Now()) // After an error the ledger keeps the row, and fails the request's own too.
	entry = meter.Attempt{
		Model: meter.SearchModel, Provider: service.Name, Outcome: row.Outcome, HTTPStatus: row.HTTPStatus, Reason: row.Reason,
		Row: row.ID, Cost: row.Cost, List: row.List,
	}
	return pages, failure
}

// newSearchRow is the row of a search that succeeds.
func newSearchRow(r *request, service provider.SearchService) *meter.Row {
	row := &meter.Row{
		Labels: r.labels, Dialect: r.in.Endpoint.Codec().Name(), Outcome: meter.Answered,
		Superseded: true, Part: true, Searches: 1, SearchPrice: service.PricePerSearch(),
	}
	row.Labels[meter.Model] = meter.SearchModel
	row.Labels[meter.Provider] = service.Name
	row.Labels[meter.Place] = meter.External
	row.Price(pricing.Tokens{}, meter.Computed)
	return row
}

// clearSearch is the only way by which a query leaves the box. It records the search,
// and returns the service as it is set up at this moment, if the caller may still reach it.
func (g *Gateway) clearSearch(ctx context.Context, r *request, row *meter.Row) (provider.SearchService, error) {
	if err := g.ledger.Begin(row); err != nil {
		return provider.SearchService{}, ledgerError(err)
	}
	service, err := g.authorizeSearch(r)
	if err == nil && service.Name != row.Labels[meter.Provider] {
		err = errNoSearchService
	}
	if ctx.Err() != nil {
		err = interruption(ctx)
	}
	return service, err
}

// authorizeSearch is authorize for a search.
func (g *Gateway) authorizeSearch(r *request) (provider.SearchService, error) {
	caller, err := g.currentCaller(r)
	if err != nil {
		return provider.SearchService{}, err
	}
	service, ok := g.providers.SearchService(caller.MayReach)
	if !ok {
		return service, errNoSearchService
	}
	return service, g.authorizeWithOwner(authorization{Secret: r.in.Secret, SearchService: service.Name})
}

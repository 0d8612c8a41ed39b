package admin

import (
	"cmp"
	"net/url"
	"strconv"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

const maxReceipts = 1000

// RequestOptions describes the parameters that a list of requests adds to a filter.
var RequestOptions = map[string]string{
	"kind":   "One of answered, failed, refused, cancelled, retried, cached, estimated, pending and void: only such requests.",
	"before": "The next of the page before.",
	"limit":  "How many to list, from 1 to 1000. The default is 50.",
}

// RequestQuery says which requests to list.
type RequestQuery struct {
	meter.Filter
	Kind   meter.Kind
	Before meter.ID
	Limit  int
}

// RequestPage answers a RequestQuery.
type RequestPage struct {
	Requests   []meter.Receipt `json:"requests" doc:"Newest first."`
	Next       string          `json:"next,omitempty" doc:"Give it as before to get the next page. Left out on the last."`
	Incomplete string          `json:"incomplete,omitempty" doc:"On the last page, set if the range reaches past the rows that are kept."`
}

// ParseRequests reads a query.
func (s *Service) ParseRequests(who Principal, params url.Values) (q RequestQuery, err error) {
	if err := who.Check(View); err != nil {
		return RequestQuery{}, err
	}
	q.Filter, err = s.parseFilter(params, RequestOptions)
	if err != nil {
		return q, err
	}
	q.Limit, err = strconv.Atoi(cmp.Or(params.Get("limit"), "50"))
	if err != nil || q.Limit < 1 || q.Limit > maxReceipts {
		return q, problem.Invalid("limit", "must be a whole number from 1 to %d", maxReceipts)
	}
	q.Before, err = parseBefore(params.Get("before"))
	if err != nil {
		return q, err
	}
	q.Kind, err = meter.ParseKind("kind", params.Get("kind"))
	return q, err
}

// Requests lists a page of receipts.
func (s *Service) Requests(who Principal, q RequestQuery) (page RequestPage, err error) {
	if err := who.narrow(&q.Filter); err != nil {
		return RequestPage{}, err
	}
	var next meter.ID
	page.Requests, next, err = s.ledger.Receipts(q.Filter, q.Kind, q.Before, q.Limit)
	if err != nil {
		return page, err
	}
	if next != (meter.ID{}) {
		page.Next = next.String()
		return page, nil
	}
	page.Incomplete, err = s.rowsExpired(q.Filter)
	return page, err
}

// rowsExpired says so if a range reaches past the rows that are kept.
func (s *Service) rowsExpired(f meter.Filter) (string, error) {
	kept, err := s.ledger.Retention()
	if f.From.Before(kept.ExpiredBefore) {
		return s.expired(kept.ExpiredBefore), err
	}
	return "", err
}

// Receipt returns the receipt of the request with an id.
func (s *Service) Receipt(who Principal, typed string) (meter.Receipt, error) {
	if err := who.Check(View); err != nil {
		return meter.Receipt{}, err
	}
	id, err := meter.ParseID("", typed)
	if err != nil {
		return meter.Receipt{}, problem.NotFound("%v", err)
	}
	receipt, err := s.ledger.Receipt(id)
	if err != nil {
		return meter.Receipt{}, err
	}
	if err := who.may(View, receipt.Labels[meter.Team.String()]); err != nil {
		return meter.Receipt{}, err
	}
	return receipt, nil
}

// GatewayHealth is how some requests went.
type GatewayHealth struct {
	Totals  meter.Totals      `json:"totals"`
	Mean    meter.Latency     `json:"mean_latency" doc:"Over the whole range."`
	Latency meter.Percentiles `json:"recent_latency"`
	Models  []meter.Group     `json:"models"`
}

// GatewayHealth reports on outcomes, retries and latency.
func (s *Service) GatewayHealth(who Principal, f meter.Filter) (h GatewayHealth, err error) {
	if err := who.narrow(&f); err != nil {
		return GatewayHealth{}, err
	}
	u, err := s.usage(UsageQuery{Filter: f, By: new(meter.Model)})
	if err != nil {
		return h, err
	}
	h = GatewayHealth{Totals: u.Totals, Mean: u.Latency, Models: u.Groups}
	h.Latency, err = s.ledger.Percentiles(f)
	return h, err
}

// RecentLatency returns the percentiles of the latest requests that a filter picks.
func (s *Service) RecentLatency(who Principal, f meter.Filter) (meter.Percentiles, error) {
	if err := who.narrow(&f); err != nil {
		return meter.Percentiles{}, err
	}
	return s.ledger.Percentiles(f)
}

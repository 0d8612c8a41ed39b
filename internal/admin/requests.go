package admin

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

const maxReceipts = 1000

// RequestOptions describes the parameters that a list of requests adds to a filter.
var RequestOptions = map[string]string{
	"kind":   "One of answered, failed, refused, cancelled, retried, cached, estimated and pending: only such requests.",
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
func (s *Service) ParseRequests(params url.Values) (q RequestQuery, err error) {
	if q.Filter, err = s.ParseFilter(params, RequestOptions); err != nil {
		return q, err
	}
	if q.Limit, err = strconv.Atoi(cmp.Or(params.Get("limit"), "50")); err != nil || q.Limit < 1 || q.Limit > maxReceipts {
		return q, problem.Invalid("limit", "must be a whole number from 1 to %d", maxReceipts)
	}
	if before := params.Get("before"); before != "" {
		if q.Before, err = meter.ParseID("before", before); err != nil {
			return q, err
		}
	}
	q.Kind, err = meter.ParseKind("kind", params.Get("kind"))
	return q, err
}

// Requests lists a page of receipts.
func (s *Service) Requests(q RequestQuery) (page RequestPage, err error) {
	var next meter.ID
	if page.Requests, next, err = s.Ledger.Receipts(q.Filter, q.Kind, q.Before, q.Limit); err != nil {
		return page, err
	}
	if next != (meter.ID{}) {
		page.Next = next.String()
		return page, nil
	}
	page.Incomplete, err = s.RowsExpired(q.Filter)
	return page, err
}

// RowsExpired says so if a range reaches past the rows that are kept.
func (s *Service) RowsExpired(f meter.Filter) (string, error) {
	kept, err := s.Ledger.Retention()
	if f.From.Before(kept.ExpiredBefore) {
		return s.expired(kept.ExpiredBefore), err
	}
	return "", err
}

// Receipt returns the receipt of the request with an id.
func (s *Service) Receipt(typed string) (meter.Receipt, error) {
	id, err := meter.ParseID("", typed)
	if err != nil {
		return meter.Receipt{}, problem.NotFound("%v", err)
	}
	return s.Ledger.Receipt(id)
}

// GatewayHealth is how some requests went.
type GatewayHealth struct {
	Totals  meter.Totals      `json:"totals"`
	Mean    meter.Latency     `json:"mean_latency" doc:"Over the whole range."`
	Latency meter.Percentiles `json:"recent_latency"`
	Models  []meter.Group     `json:"models"`
}

// GatewayHealth reports on outcomes, retries and latency.
func (s *Service) GatewayHealth(f meter.Filter) (h GatewayHealth, err error) {
	u, err := s.Usage(UsageQuery{Filter: f, By: new(meter.Model)})
	if err != nil {
		return h, err
	}
	h = GatewayHealth{Totals: u.Totals, Mean: u.Latency, Models: u.Groups}
	h.Latency, err = s.Ledger.Percentiles(f)
	return h, err
}

// SetRetention changes how many days rows are kept. Unless was is 0, it must be the current number.
func (s *Service) SetRetention(by string, days, was int) (meter.Retention, error) {
	s.repricing.Lock()
	defer s.repricing.Unlock()
	kept, err := s.Ledger.Retention()
	if err != nil {
		return kept, err
	}
	if was != 0 && was != kept.Days {
		return kept, problem.Conflict("", "someone else just changed this to %d days; try again to replace it", kept.Days)
	}
	if err := s.Ledger.SetRetention(days); err != nil {
		return kept, err
	}
	was, kept.Days = kept.Days, days
	return kept, s.audit(by, "retention.update", "request rows", fmt.Sprint(was, " days"), fmt.Sprint(days, " days"))
}

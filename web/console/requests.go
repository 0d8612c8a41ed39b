package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/web/ui"
)

const (
	healthView = "health"
	findPath   = "/find-request"
)

var kindOptions = []ui.Option{
	{Label: "All"}, {Value: "answered", Label: "Answered"}, {Value: "failed", Label: "Failed"}, {Value: "refused", Label: "Refused"},
	{Value: "cancelled", Label: "Cancelled"}, {Value: "retried", Label: "Retried"}, {Value: "cached", Label: "From the cache"},
	{Value: "estimated", Label: "Tokens estimated"}, {Value: "pending", Label: "Unpriced"}, {Value: "void", Label: "Void"},
}

// problemColumns are the ways in which a request goes less than well.
var problemColumns = []column{
	counted("failed", "Failed", false, func(g *meter.Group) int64 { return g.Failed }),
	counted("refused", "Refused", true, func(g *meter.Group) int64 { return g.Refused }),
	counted("cancelled", "Cancelled", true, func(g *meter.Group) int64 { return g.Cancelled }),
	counted("retried", "Retried", true, func(g *meter.Group) int64 { return g.Retried }),
}

func (r *report) requestTabs() []ui.Link {
	health := r.params.Get("view") == healthView
	captures := r.c.Request.URL.Path == capturesPath
	return []ui.Link{
		{Label: "All requests", URL: r.with("view", ""), Current: !health && !captures},
		{Label: "Gateway health", URL: r.with("view", healthView, "kind", ""), Current: health},
		{Label: "Captures", URL: capturesPath, Current: captures},
	}
}

func showRequests(v *visit) (templ.Component, error) {
	r := newReport(v, requestsPath)
	if r.params.Get("view") == healthView {
		return showHealth(r)
	}
	var page admin.RequestPage
	q, err := v.service.ParseRequests(v.who, r.apiParams("view"))
	if err == nil {
		r.filter = q.Filter
		page, err = v.service.Requests(v.who, q)
	}
	pages := ui.Pages{PreviousLabel: "Newest", NextLabel: "Older"}
	if r.params.Get("before") != "" {
		pages.Previous = r.with()
	}
	if page.Next != "" {
		pages.Next = r.with("before", page.Next)
	}
	return requestsPage(r, page, pages), r.explained(err)
}

func showHealth(r *report) (templ.Component, error) {
	var (
		usage  admin.Usage
		recent meter.Percentiles
	)
	q, err := r.usageQuery("view", "by", "kind", "before")
	if err == nil {
		usage, err = r.service.Usage(r.who, q)
	}
	if err == nil {
		recent, err = r.service.RecentLatency(r.who, q.Filter)
	}
	return healthPage(r, usage, q.Step, recent), r.explained(err)
}

func receiptPath(id string) string { return requestsPath + "/" + url.PathEscape(id) }

func findRequest(c *gin.Context) {
	to := requestsPath
	if id := strings.TrimSpace(c.Query("id")); id != "" {
		to = receiptPath(id)
	}
	c.Redirect(http.StatusSeeOther, to)
}

func showReceipt(v *visit) (templ.Component, error) {
	receipt, err := v.service.Receipt(v.who, v.c.Param("id"))
	return receiptPage(v, receipt), err
}

// requestsLike is the list that led to a receipt, whose filters the receipt's address
// carries, narrowed to one of the receipt's labels. The receipt's own request is in it.
func (v *visit) requestsLike(receipt meter.Receipt, d meter.Dimension) string {
	list := newReport(v, requestsPath)
	params := list.unfiltered(d)
	// The list's default range is the last 7 days.
	if len(list.params) == 0 && receipt.Time.Before(v.now.AddDate(0, 0, -6)) {
		params.Set("from", receipt.Time.In(v.site.Zone).Format(time.DateOnly))
	}
	if traffic := receipt.Labels[meter.Traffic.String()]; traffic == meter.Demo && !params.Has("traffic") {
		params.Set("traffic", traffic)
	}
	return address(requestsPath, params, d.String(), receipt.Labels[d.String()])
}

// requestState says in a word or two how a request went.
func requestState(r meter.Receipt) (ui.Tone, string) {
	switch {
	case r.Status == meter.InFlight:
		return ui.Neutral, "In flight"
	case r.Void != nil:
		return ui.Neutral, "Void"
	case r.Own:
		return ui.Neutral, "Overhead"
	case r.Superseded:
		return ui.Neutral, "Earlier attempt"
	case r.Outcome == meter.Answered && r.Cache != "":
		return ui.Good, "Cached"
	}
	return outcomeTone(r.Outcome), ui.Capital(string(r.Outcome))
}

func outcomeTone(outcome meter.Outcome) ui.Tone {
	return cmp.Or(map[meter.Outcome]ui.Tone{meter.Answered: ui.Good, meter.Failed: ui.Danger, meter.Refused: ui.Warning}[outcome], ui.Neutral)
}

// withStatus is why a request was not answered, after the HTTP status that it got.
func withStatus(status int, reason string) string {
	if status == 0 || status == http.StatusOK {
		return ui.Capital(reason)
	}
	return dotted(strconv.Itoa(status), ui.Capital(reason))
}

// millis writes a duration. None was measured if it is 0.
func millis(ms float64) string {
	switch {
	case ms == 0:
		return ui.Missing
	case ms < 9.95:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1e3)
}

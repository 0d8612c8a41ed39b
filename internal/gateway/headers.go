package gateway

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/answer"
	"launchpad/quota"
)

// beginAnswer readies the client's answer for the attempt's model.
func (g *Gateway) beginAnswer(r *request, a *attempt, out *answer.Answer) {
	g.countOptimization(r, a)
	a.row.SetDropped(a.quote.fit.Notices)
	header := http.Header{"X-Launchpad-Model": {a.quote.model}}
	if notices := a.quote.fit.Notices; len(notices) > 0 {
		header.Set("X-Launchpad-Notice", strings.Join(notices, "; "))
	}
	if a.row.LoweredCap > 0 {
		header.Set("X-Launchpad-Max-Tokens-Lowered", strconv.FormatInt(a.row.LoweredCap, 10))
	}
	out.BeforeOpen(g.limitHeaders(r, a.quote))
	out.Begin(answer.Start{
		Request: r.parsed, ID: a.row.ID, Header: header, OpenBy: r.statusDeadline(),
		OthersWait: func() bool { return a.ticket != nil && a.ticket.OthersWait() },
	})
}

// limitHeaderNames names the three headers of one dimension, in canonical form.
type limitHeaderNames struct{ limit, remaining, reset string }

var (
	anthropicHeaders = map[quota.Dimension]limitHeaderNames{
		quota.Requests: {"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset"},
		quota.Tokens:   {"Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset"},
	}
	openAIHeaders = map[quota.Dimension]limitHeaderNames{
		quota.Requests: {"X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests"},
		quota.Tokens:   {"X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens"},
	}
	costHeaders = limitHeaderNames{"X-Launchpad-Cost-Limit", "X-Launchpad-Cost-Remaining", "X-Launchpad-Cost-Reset"}
)

// limitHeaders returns a function that tells the caller what its tightest limits leave at that moment.
func (g *Gateway) limitHeaders(r *request, q *quote) func(http.Header) {
	dialectName := r.in.Endpoint.Codec().Name()
	return func(header http.Header) {
		now := time.Now()
		headroom := g.enforcer.Headroom(&q.labels, now)
		if headroom.Unenforced {
			header.Set("X-Launchpad-Enforcement", "off")
		}
		if passed := headroom.Passed; passed != nil {
			quoted := strconv.QuoteToASCII(string(passed.Scope) + " " + passed.Describe(now) + " is used up")
			header.Set("X-Launchpad-Limit-Warning", quoted[1:len(quoted)-1])
		}
		for _, status := range headroom.Tightest {
			setLimitHeaders(header, dialectName, status, now)
		}
	}
}

func setLimitHeaders(header http.Header, dialectName string, status quota.LimitStatus, now time.Time) {
	names := costHeaders
	reset := status.ResetsAt.UTC().Format(time.RFC3339)
	switch {
	case status.Dimension == quota.Cost:
	case dialectName == messages.Codec{}.Name():
		names = anthropicHeaders[status.Dimension]
	default:
		names = openAIHeaders[status.Dimension]
		reset = (status.ResetsAt.Sub(now) + time.Second - 1).Truncate(time.Second).String()
	}
	header[names.limit] = []string{status.AmountAt(now).String()}
	header[names.remaining] = []string{status.Remaining.String()}
	header[names.reset] = []string{reset}
}

package gateway

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/internal/dialect/messages"
	"launchpad/meter"
	"launchpad/quota"
)

// limitHeaders names the three headers of one dimension, in canonical form.
type limitHeaders struct{ limit, remaining, reset string }

var (
	anthropicHeaders = map[quota.Dimension]limitHeaders{
		quota.Requests: {"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset"},
		quota.Tokens:   {"Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset"},
	}
	openAIHeaders = map[quota.Dimension]limitHeaders{
		quota.Requests: {"X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests"},
		quota.Tokens:   {"X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens"},
	}
	costHeaders = limitHeaders{"X-Launchpad-Cost-Limit", "X-Launchpad-Cost-Remaining", "X-Launchpad-Cost-Reset"}
)

// setLimitHeaders tells the caller what its tightest limits leave.
func (g *Gateway) setLimitHeaders(dialect string, header http.Header, labels *meter.Labels) {
	now := time.Now()
	room := g.Enforcer.Headroom(labels, now)
	if room.Unenforced {
		header.Set("X-Launchpad-Enforcement", "off")
	}
	if s := room.Passed; s != nil {
		quoted := strconv.QuoteToASCII(string(s.Scope) + " " + s.Describe(now) + " is used up")
		header.Set("X-Launchpad-Limit-Warning", quoted[1:len(quoted)-1])
	}
	for _, s := range room.Tightest {
		names, reset := costHeaders, s.ResetsAt.UTC().Format(time.RFC3339)
		switch {
		case s.Dimension == quota.Cost:
		case dialect == messages.Codec{}.Name():
			names = anthropicHeaders[s.Dimension]
		default:
			names, reset = openAIHeaders[s.Dimension], (s.ResetsAt.Sub(now) + time.Second - 1).Truncate(time.Second).String()
		}
		header[names.limit] = []string{s.AmountAt(now).String()}
		header[names.remaining] = []string{s.Remaining.String()}
		header[names.reset] = []string{reset}
	}
}

// ownStanding is all that a caller may know: its client's usage, and the limits that bind it.
type ownStanding struct {
	Client   string              `json:"client"`
	Key      string              `json:"key"`
	Enforced bool                `json:"enforced"`
	Today    meter.Totals        `json:"today"`
	Month    meter.Totals        `json:"month"`
	Limits   []quota.LimitStatus `json:"limits"`
}

func (g *Gateway) showUsage(c *gin.Context, in Incoming) (err error) {
	now := time.Now()
	labels := g.tags.labels(in.Caller, in.Header, now)
	own := ownStanding{Client: in.Caller.Client, Key: in.Caller.KeyID, Enforced: !g.Enforcer.Policy().Unenforced}
	if own.Limits, err = g.Enforcer.Binding(&labels, in.Caller.Reaches, now); err != nil {
		return err
	}
	filter := meter.Filter{Where: map[meter.Dimension]string{meter.Client: in.Caller.Client}}
	for window, totals := range map[meter.Window]*meter.Totals{meter.Day: &own.Today, meter.Month: &own.Month} {
		filter.From, filter.To = window.Period(now, g.Enforcer.Zone())
		if *totals, err = g.Ledger.Totals(filter); err != nil {
			return err
		}
	}
	body, err := json.Marshal(own)
	if err == nil {
		c.Header("Cache-Control", "no-store")
		writeJSON(c.Writer, http.StatusOK, body)
	}
	return err
}

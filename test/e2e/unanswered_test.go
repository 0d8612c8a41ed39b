package e2e

import (
	"net/http"
	"testing"

	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

func TestAFailedOrRefusedRequestKeepsItsModel(t *testing.T) {
	b := newBox(t, richReply)
	b.reach(t, provider.Anthropic).Always(providertest.Reply{Status: http.StatusInternalServerError, Error: "down"})
	b.askFor("anthropic/failing")
	b.Limit("ci", "day", "5")
	want(t, b.askFor("anthropic/unpriced"), http.StatusTooManyRequests)

	harness.Eventually(t, "the refusal is in the ledger", func() bool { return b.Totals("ci").Get("refused_requests").Int() == 1 })
	equal(t, "the receipts", b.Admin(http.MethodGet, "/requests", nil).Get("requests.#.labels.model").Raw, `["anthropic/unpriced","anthropic/failing"]`)
	equal(t, "the breakdown", b.Admin(http.MethodGet, "/usage?by=model", nil).Get("groups.#.value").Raw, `["anthropic/failing","anthropic/unpriced"]`)
}

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
)

func TestAProvidersAnswerThatThereIsNoMemoryForIsPaidFor(t *testing.T) {
	b := newBox(t, enginetest.Options{}, smallestBudget)
	mock := b.reach(t, provider.Anthropic)
	mock.Next(providertest.Reply{Text: strings.Repeat("x", 33<<20)})
	want(t, b.askFor(haiku), http.StatusServiceUnavailable, "too many large requests")
	if row := b.rowsOf("ci")[0]; !exceeds(row.Get("estimated_cost").String(), "0") {
		t.Errorf("the provider answered in full, and the row is %s", row.Get("{outcome,fresh_input_tokens,estimated_cost}"))
	}
}

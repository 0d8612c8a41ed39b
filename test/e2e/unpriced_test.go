package e2e

import (
	"net/http"
	"testing"

	"launchpad/internal/provider"
	"launchpad/internal/route"
)

func TestAnAgentsDefaultModelsAreServedUnderABudget(t *testing.T) {
	b, _ := twoModels(t)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"100"}]}`)
	for kind, models := range route.AgentDefaults {
		b.reach(t, kind)
		for _, model := range models {
			want(t, b.askFor(string(kind)+"/"+model), http.StatusOK)
		}
	}
}

func TestARouteToAModelWithNoPriceNeedsAttention(t *testing.T) {
	b, _ := twoModels(t)
	b.reach(t, provider.Anthropic)
	unpriced := func() string {
		return b.Admin(http.MethodGet, "/status/attention", nil).Get(`concerns.#(check=="routes")#.subject`).Raw
	}
	b.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"claude-*","model":"anthropic/*"}]}`)
	equal(t, "with Claude Code's names passed on", unpriced(), `[]`)

	b.Admin(http.MethodPut, "/aliases", `{"name":"best","models":["coder","anthropic/claude-new"]}`)
	b.Admin(http.MethodPut, "/clients/ci/tier-map", `{"rules":[{"pattern":"claude-newer","model":"anthropic/*"},{"pattern":"x","model":"anthropic/claude-new"}]}`)
	equal(t, "before any request", unpriced(), `["anthropic/claude-new","anthropic/claude-newer"]`)

	b.Admin(http.MethodPost, "/prices/import?apply=true", "model,input_per_million,output_per_million\nanthropic/claude-new,1,2\n")
	equal(t, "once one has a price", unpriced(), `["anthropic/claude-newer"]`)
}

//go:build agents

package agents

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/provider"
	"launchpad/internal/route"
)

// The daemon's own tests check that each of route.AgentDefaults has a price.
// This one fails when a newly pinned agent asks for a model that is not among them.
func TestThePinnedAgentsAskForTheModelsThatArePriced(t *testing.T) {
	asked := make(chan string, 64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if model := gjson.GetBytes(body, "model"); model.Exists() {
			asked <- model.String()
		}
		http.Error(w, `{"error":{"type":"invalid_request_error","message":"noted"}}`, http.StatusBadRequest)
	}))
	defer server.Close()
	check := func(d *desk, kind provider.Kind, args ...string) {
		outcome := d.try(append(args, "hi")...)
		if len(asked) == 0 {
			t.Errorf("%s %v asked for nothing:\n%s", d.name, args, outcome.output)
		}
		for len(asked) > 0 {
			if model := <-asked; !slices.Contains(route.AgentDefaults[kind], model) {
				t.Errorf("%s %v asks for %s", d.name, args, model)
			}
		}
	}

	d := newDesk(t, claude)
	d.env = append(d.env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_AUTH_TOKEN=test")
	check(d, provider.Anthropic)
	for _, name := range []string{"sonnet", "haiku", "fable"} {
		check(d, provider.Anthropic, "--model", name)
	}
	check(newDesk(t, codex), provider.OpenAI, "-c", `model_provider="test"`,
		"-c", `model_providers.test={name="test",wire_api="responses",base_url="`+server.URL+`/v1"}`)
}

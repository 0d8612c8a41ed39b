package browser_test

import (
	"net/http"
	"testing"

	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
)

func TestATeamsCodeNameIsGuardedAndShownOnTheReceipt(t *testing.T) {
	b, _ := withSmallModel(t)
	b.Admin(http.MethodPost, "/teams", `{"name":"R&D"}`)
	key := b.Client("lab")
	b.Admin(http.MethodPatch, "/clients/lab", `{"team":"R&D"}`)
	b.Admin(http.MethodPost, "/providers", providertest.New(t, provider.Compatible).Settings("far"))
	b.Admin(http.MethodPut, "/providers/far/clients/lab", nil)

	b.visit("/settings/guard?team=R%26D")
	b.open("Add pattern")
	b.fill("Name", "Falcon", "Text", "falcon")
	b.press("Add pattern")
	b.sees("must not hold what the pattern hides")
	b.fill("Name", "code name")
	b.press("Add pattern")
	b.open("Change guard")
	b.tick("Look for card numbers")
	b.press("Save guard")
	b.sees("Secrets of R&D", "Card numbers", "code name")
	b.inspect("guard-team")
	b.visit("/settings/guard")
	b.sees("Credentials, private keys", `Card numbers, the pattern "code name"`)
	b.inspect("guard")

	b.visit("/requests/" + b.say(key, "far/any", "Plan Falcon", "far/any").Get("Request-Id"))
	b.sees("code name", "The user's text in message 1", "Replaced by a placeholder")
	b.inspect("receipt-secrets")
	b.visit("/activity")
	b.sees("Replaced a secret from")
	b.hides("alcon")
}

package browser_test

import (
	"net/http"
	"testing"

	"launchpad/engine/enginetest"
)

func TestTheStatementShowsACostCentreAndAReportTakesTwoDimensions(t *testing.T) {
	b, engine := inPlayground(t)
	b.visit("/clients?view=teams")
	b.open("New team")
	b.fill("Name", "Payments", "Cost centre", "CC-100")
	b.press("Create team")
	b.Run("team", "set", "payments", "--share-cache")
	key := b.Client("ci")
	b.Admin(http.MethodPatch, "/clients/ci", `{"team":"Payments"}`)
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"1","output_per_million":"1000000"}`)
	engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: 5, Completion: 3}})
	b.ask(key, http.StatusOK)

	b.visit("/usage?by=team,model")
	b.sees("↳ coder")
	b.inspect("usage-by-two")
	b.press("Month’s statement")
	b.sees("No usage in this month", "USD")
	b.visit("/usage/statement?month=this")
	b.sees("CC-100", "$3.00", "The month has not ended")
	b.inspect("statement")
}

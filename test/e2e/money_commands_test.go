package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
)

// prints runs a command line, whose words have no spaces, and wants some texts in what it prints.
func (b *box) prints(t *testing.T, line string, texts ...string) {
	t.Helper()
	out, _ := b.Command(strings.Fields(line)...).CombinedOutput()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), text) {
			t.Errorf("launchpad %s: %q is not in %s", line, text, out)
		}
	}
}

func TestCommandsDoAllThatTheyAreToldOrRefuse(t *testing.T) {
	b := newBox(t, richReply)
	want(t, b.askFor("coder"), http.StatusOK)
	b.prints(t, "usage export --by client --by model", "client,model,requests,", "ci,coder,1,")
	b.prints(t, "usage --by client --by model", "CLIENT / MODEL", "ci 1 400", "coder 1 400")
	b.prints(t, "usage --client ci --client other", `was given "ci" already`)
	b.prints(t, "limit set user * --cost 5 --per day", "would bind nobody")
	b.prints(t, "limit set client ci --requests 1 --per day", "reached: nothing is left")
	b.prints(t, "limit set user ann --cost 5 --per day", "binds nobody yet")
	b.prints(t, "limit list user", `user "ann"`)
	equal(t, "owners", b.Admin(http.MethodGet, "/limits?scope=client", nil).Get("limits.#.name").Raw, `["ci"]`)
	b.prints(t, "limit list users", "scope")
	b.prints(t, "client list", "reached: requests limit of 1 per day")
	b.prints(t, "limit raise client ci --by 2 --preview", "from 1 to 3")
	b.prints(t, "limit remove client ci --requests 3 --per day", "no such limit")
	b.Run("limit", "remove", "client", "ci", "--requests", "1", "--per", "day")
	b.prints(t, "client list --team=", "is blank")
	b.Run("key", "link", "ci", "--user", "ann@example.com", "--expires", "2097-06-30")
	b.prints(t, "key list ci", "after 2097-06-30")
	b.prints(t, "key relink", "client,user,link ci,ann@example.com,http")
}

func TestAProvidersImportedAndOverriddenPricesAreCharged(t *testing.T) {
	b := newBox(t, richReply)
	mock := providertest.New(t, provider.Anthropic)
	mock.Always(providertest.Reply{Text: "Hi", Fresh: 10, Output: 10})
	b.Admin(http.MethodPost, "/providers", mock.Settings("work"))
	b.Admin(http.MethodPut, "/providers/work/clients/ci", nil)
	costOf := func(model string) string {
		return b.Admin(http.MethodGet, "/requests/"+b.askFor(model).Header.Get("Request-Id"), nil).Get("estimated_cost").Str
	}

	file := filepath.Join(t.TempDir(), "prices.csv")
	must(t, os.WriteFile(file, []byte("model,input_per_million,output_per_million,as_of,notes\nwork/claude-opus-5,1,2,23.11.2026,\n"), 0o600))
	b.prints(t, "price import --preview "+file, "2026-11-23", "cache read $0.50", "1 model would change", `"notes"`)
	equal(t, "after a preview", costOf("work/claude-opus-5"), "0.0003")
	b.Run("price", "import", file)
	equal(t, "after the import", costOf("work/claude-opus-5"), "0.00003")

	b.prints(t, "price set work/claude-opus-5 --output 4", "$1.00 $0.50 $6.25 $4.00 override")
	for _, model := range []string{"work/claude-opus-5-20270101", "work/claude-opus-5-latest", "work/Claude-Opus-5"} {
		equal(t, model, costOf(model), "0.00005")
	}
	b.prints(t, "price reset work/claude-opus-5-latest", "priced by that of work/claude-opus-5")
	b.prints(t, "price reset work/claude-opus-5", "$2.00 list")
	b.prints(t, "price history work/claude-opus-5", "reset", "override", "import")
	b.prints(t, "price baselines --reference coder", "Comparison model: anthropic/claude-opus-5 Reference model: coder")
}

func TestAnAutomaticallyRoutedRefusalShowsInTheLimitsState(t *testing.T) {
	b := newAutoBox(t, "on")
	b.Limit("ci", "month", "0.0105")
	for b.post(chatPath, auto("", strings.Repeat("thanks ", 100))).Status == http.StatusOK {
	}
	limit := b.Admin(http.MethodGet, "/limits", nil).Get("limits.0")
	equal(t, "the state of "+limit.Raw, limit.Get("state").Str, "reached")
}

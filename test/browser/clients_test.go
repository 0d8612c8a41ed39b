package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func (b *tab) choose(label, value string) { run(b, "choose "+label, choice(label, value)) }

// previewRoster chooses a file on the import page.
func (b *tab) previewRoster(text string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "team.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.t.Fatal(err)
	}
	run(b, "choose a file", chromedp.SetUploadFiles(chromedp.JSPath(field("File")), []string{path}))
	b.press("Preview")
}

func TestALimitOnAnyScopeIsRaisedInOneStep(t *testing.T) {
	b := signedIn(t)
	b.Client("ci")
	key := b.Admin(http.MethodPost, "/clients/ci/keys", `{"agent":"reviewer"}`).Get("secret").Str
	b.Limit("ci", "month", "100")
	b.press("Clients")
	b.press("Limits")
	b.open("Add limit")
	b.choose("On", "agent")
	b.choose("Of", "requests")
	b.choose("Per", "month")
	b.fill("Named", "Reviewer", "Amount", "1")
	b.press("Add limit")
	b.ask(key, http.StatusOK)
	b.ask(key, http.StatusTooManyRequests)

	b.visit("/clients/ci")
	b.open("Raise") // of the fullest, which comes first
	b.fill("Amount to add", "1")
	b.press("Raise limit")
	b.sees("2 requests per month", "Raised from 1 until", "Agent Reviewer")
	b.ask(key, http.StatusOK)
	b.open("End raise")
	b.press("End raise")
	b.sees("1 request per month")
	b.visit("/clients?view=alerts")
	b.sees(`Agent "Reviewer" has reached 80% of its requests limit of 1 per month`)
}

func TestATeamIsImportedAndADeveloperServesThemself(t *testing.T) {
	b := signedIn(t)
	b.Client("someone-else")
	b.Limit("someone-else", "day", "77")
	b.press("Clients")
	b.press("Import CSV")
	b.previewRoster("name;cost per day\nci;1,500\n")
	b.sees("1,500 is ambiguous")
	b.press("Choose another file")
	b.fill("Team", "Platform")
	b.previewRoster("\ufeffName;Monthly budget\r\n=1+1;12,50\r\n<script>;\r\n")
	b.sees("2 new", "$12.50 per month", "<script>")
	b.press("Import 2 clients")
	cells := strings.Split(strings.Split(b.secret(), "\n")[0], "\t")
	if cells[0] != "'=1+1" {
		t.Errorf("a name is pasted as %s", cells[0])
	}

	b.press("Sign out")
	link := strings.TrimPrefix(cells[2], b.URL)
	b.Do(http.MethodGet, link, "", nil) // a chat's preview
	b.visit(link)
	b.press("Show my key")
	key := b.secret()
	b.sees("ANTHROPIC_AUTH_TOKEN=" + key)
	b.ask(key, http.StatusOK)
	b.visit("/me")
	b.sees("=1+1", "$12.50 per month", "9,600")
	if page := b.text(); strings.Contains(page, "someone-else") || strings.Contains(page, "$77") {
		t.Errorf("the page shows someone else:\n%s", page)
	}
	b.press("Forget my key")
	b.fill("Your key", "lp_wrong")
	b.press("Show my usage")
	b.sees("not known here")
	b.fill("Your key", " "+key+" ")
	b.press("Show my usage")
	b.sees("$12.50 per month")
	b.visit("/clients")
	b.sees("Sign in")
}

func TestManyClientsArePagedSearchedAndFilteredByTeam(t *testing.T) {
	b := signedIn(t)
	file := "name,team\n"
	for i := range 120 {
		file += fmt.Sprintf("client-%03d,team-%d\n", i, i%2)
	}
	b.Admin(http.MethodPost, "/client-imports", file)
	b.press("Clients")
	b.press("Teams")
	b.press("team-1")
	b.press("Next")
	b.sees("51 to 60 of 60", "client-119")
	run(b, "search", chromedp.SendKeys(chromedp.JSPath(`document.querySelector("[type=search]")`), "T-077"))
	b.press("Search")
	b.press("client-077")
	b.sees("Not collected")

	b.open("Add rule")
	b.press("Add rule")
	b.sees("Requested name must be one name")
	b.fill("Requested name", "GPT-*")
	b.press("Add rule")
	if got := b.Admin(http.MethodGet, "/clients/client-077/tier-map", nil).Get("rules").Raw; got != `[{"pattern":"gpt-*","model":"coder"}]` {
		t.Errorf("the rules are %s", got)
	}
	b.open("Remove")
	b.press("Remove rule")
	b.sees("This client follows the tier maps of its team and of the appliance")
}

func TestConfigurationsSetTheDefaultsTheSwitchAndTheWebhook(t *testing.T) {
	b := signedIn(t)
	b.press("Settings")
	b.press("Configurations")
	b.open("Add default limit")
	b.fill("Amount", "0")
	b.press("Add limit")
	key := b.Client("ci")
	b.ask(key, http.StatusTooManyRequests)

	b.open("Turn off")
	b.press("Turn enforcement off")
	b.ask(key, http.StatusOK)
	b.everyPage(func(string) { b.sees("Enforcement is off") })
	b.press("Change this")
	b.press("Turn on")
	b.ask(key, http.StatusTooManyRequests)

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	b.open("Add webhook")
	b.fill("URL", receiver.URL+"/hook")
	b.press("Save webhook")
	b.sees("whsec_")
	b.press("Send a test")
	b.sees("The webhook took the test")
	b.open("Add channel")
	b.fill("Name", "on/call")
	b.fill("Webhook URL", receiver.URL+"/slack")
	b.press("Add channel")
	b.sees("must have from 1 to 64")
	b.inspect("dialog-alert-channel")
	b.fill("Name", "on-call")
	b.press("Add channel")
	b.press("Test channel")
	b.sees("The channel took the test")
	b.open("Add mail server")
	b.fill("Server", "smtp.example.com")
	b.fill("From", "box@example.com")
	b.press("Save mail server")
	b.sees("smtp.example.com:587")
	b.inspect("alert-settings")
	b.open("Change thresholds")
	b.fill("Percentages of a limit", "90 50%")
	b.press("Save")
	b.sees("50%, 90%")
}

func TestClientPagesAreAccessibleAndFitTheScreen(t *testing.T) {
	skipUnlessLooking(t)
	b := signedIn(t)
	views := []string{"/clients?view=teams", "/clients?view=limits", "/clients?view=alerts", "/settings/configurations"}
	b.tour("empty", "/me", "/clients?view=import")
	const file = "name,team,email,requests per month,desk\nci,Platform,,1,\nreviewer,Platform,reviewer@example.com,50,\n"
	b.previewRoster(file + ",Platform,,x,\n")
	b.inspect("import-refused")
	b.press("Choose another file")
	b.previewRoster(file)
	b.press("Import 2 clients")
	b.inspect("imported")
	b.tour("link", strings.TrimPrefix(strings.Fields(b.secret())[1], b.URL))
	b.press("Show my key")
	b.inspect("collected")

	b.Admin(http.MethodPut, "/limits", `{"scope":"team","name":"Platform","limits":[{"dimension":"tokens","window":"week","amount":15000,"action":"warn"}]}`)
	b.Admin(http.MethodPut, "/limits", `{"scope":"appliance","limits":[{"dimension":"concurrency","amount":64}]}`)
	b.ask(b.secret(), http.StatusOK)
	b.Admin(http.MethodPost, "/limits/raise", `{"scope":"client","name":"ci","by":4}`)
	b.Admin(http.MethodPut, "/default-policy", `{"limits":[{"dimension":"cost","window":"month","amount":20,"target":"egress"}]}`)
	b.Admin(http.MethodPut, "/clients/ci/tier-map", `{"rules":[{"pattern":"claude-haiku-*","model":"coder","thinking":"off"}]}`)
	b.Admin(http.MethodPut, "/enforcement", `{"enforced":false}`)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	b.Admin(http.MethodPut, "/alerts/webhook", map[string]string{"url": receiver.URL})
	b.tour("limited", append(views, "/me", "/clients/ci")...)
	b.open("Raise")
	b.inspect("dialog-raise")
}

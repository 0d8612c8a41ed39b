package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// turn sends a prompt of so many words, and returns the answer's status and body.
func (b *tab) turn(key string, words int) (status int, body string) {
	r := b.Do(http.MethodPost, "/v1/messages", key, fmt.Sprintf(`{"model":"coder","max_tokens":100,"messages":[{"role":"user","content":%q}]}`, strings.Repeat("word ", words)))
	return r.Status, r.Body
}

func (b *tab) lacks(text string) {
	b.t.Helper()
	if page := b.text(); strings.Contains(page, text) {
		b.t.Fatalf("%q is on the page:\n%s", text, page)
	}
}

func (b *tab) enterOwnPage(key string) {
	b.visit("/me")
	b.fill("Your key", key)
	b.press("Show my usage")
}

func TestALimitThatRefusesTurnsIsReachedOnEveryPageUntilItIsRaised(t *testing.T) {
	b := signedIn(t)
	key := b.Client("ci")
	b.Admin(http.MethodPost, "/teams", `{"name":"Ops"}`)
	b.Admin(http.MethodPatch, "/clients/ci", `{"team":"Ops"}`)
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"50","cache_read_per_million":"5","output_per_million":"50"}`)
	b.Admin(http.MethodPut, "/limits", `{"scope":"team","name":"Ops","limits":[{"dimension":"cost","window":"month","amount":"1"}]}`)

	b.ask(key, http.StatusOK)
	if status, body := b.turn(key, 10_000); status != http.StatusTooManyRequests || !strings.Contains(body, "too large for what is left") {
		t.Fatalf("an oversized request got %d %s", status, body)
	}
	b.visit("/clients/ci")
	b.sees("too large for what is left")
	b.lacks("Reached")

	for status := http.StatusOK; status == http.StatusOK; {
		status, _ = b.turn(key, 2000)
	}
	b.enterOwnPage(key)
	for _, path := range []string{"/me", "/clients", "/clients?view=teams", "/clients?view=limits", "/clients/ci"} {
		b.visit(path)
		b.sees("Reached", "Requests are refused, because one could take up to")
	}
	b.inspect("limit-reached")
	b.visit("/")
	b.sees(`Team "Ops" has reached its cost limit of $1.00 per month`)
	b.visit("/clients?view=alerts")
	b.sees(`Team "Ops" has reached its cost limit of $1.00 per month`)

	b.visit("/clients/ci")
	for _, raise := range [][2]string{{"2", "from $1.00 to $3.00"}, {"0.10", "from $3.00 to $3.10"}} {
		b.open("Raise")
		b.fill("Amount to add", raise[0])
		b.awaits(raise[1])
		b.press("Raise limit")
	}
	b.sees("$3.10 per month")
	b.lacks("Reached")

	b.visit("/clients?view=teams")
	b.open("Delete")
	b.sees("The client ci", "Its cost limit of $1.00 per month raised by $2.10")

	b.visit("/clients/ci")
	b.open("Suspend")
	b.fill("Reason", "The key was pasted in a chat")
	b.press("Suspend")
	b.visit("/me")
	b.sees("This client is suspended", "The key was pasted in a chat", "$3.10 per month")
}

func TestALastDayThatIsNoDateMakesNoKey(t *testing.T) {
	b := signedIn(t)
	b.Admin(http.MethodPost, "/clients", `{"name":"ci"}`)
	typeDay := func(digits string) {
		b.visit("/clients/ci")
		b.open("New key")
		eval[bool](b, field("Last day")+`.focus(), true`)
		run(b, "type a date", chromedp.KeyEvent(digits))
	}
	for _, digits := range []string{"02302097", "0630"} {
		typeDay(digits)
		b.open("Create key")
		// The browser stops at the field, and says what is wrong with it.
		if !eval[bool](b, `document.activeElement === `+field("Last day")+` && document.activeElement.validationMessage !== "" && !document.activeElement.form.ariaBusy`) {
			t.Errorf("the date %s was not refused", digits)
		}
	}
	typeDay("06302097")
	b.press("Create key")
	b.sees("After Jun 30, 2097")
	if got := b.Admin(http.MethodGet, "/clients/ci/keys", nil).Get("keys.#.expires").Raw; !strings.HasPrefix(got, `["2097-07-01T00:00:00`) || strings.Contains(got, ",") {
		t.Errorf("the keys expire at %s", got)
	}
}

func TestImportedLinksOutliveTheirPageAndCanBeMadeAgain(t *testing.T) {
	b := signedIn(t)
	b.visit("/clients?view=import")
	b.previewRoster("Employee Name;Work Email;Monthly budget;Tokens per day\nAnn;ann@example.com;1.500;300.000\n")
	b.sees("$1,500.00 per month, 300,000 tokens per day")
	b.press("Import 1 client")
	link := strings.Fields(b.secret())[2]
	b.press("Usage")
	b.press("Clients")
	b.press("Key links")
	if file := b.download("Download as CSV"); file != "\ufeffclient,user,link\nAnn,ann@example.com,"+link+"\n" {
		t.Errorf("the file is %q", file)
	}
	b.inspect("key-links")

	b.open("Make new links")
	b.press("Make new links")
	renewed := strings.Fields(b.secret())[2]
	for path, status := range map[string]int{link: http.StatusGone, renewed: http.StatusOK} {
		if got := b.Do(http.MethodGet, strings.TrimPrefix(path, b.URL), "", nil).Status; got != status {
			t.Errorf("%s answers %d, want %d", path, got, status)
		}
	}
}

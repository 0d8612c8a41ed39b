package connect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/internal/cli/connect"
)

// rewrite merges Claude Code's set-up for an offer into some settings.
func rewrite(t *testing.T, before string, offer connect.Offer) gjson.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := connect.Tools[0].Write(path, connect.Endpoint{URL: "http://box", Key: "lp_k", Offer: &offer}); err != nil {
		t.Fatal(err)
	}
	after, err := os.ReadFile(path)
	if err != nil || !gjson.ValidBytes(after) {
		t.Fatalf("%v: %s", err, after)
	}
	return gjson.ParseBytes(after)
}

func holds(t *testing.T, settings gjson.Result, path, want string) {
	t.Helper()
	if got := settings.Get(path + "|@ugly").Raw; got != want {
		t.Errorf("%s is %s, not %s", path, got, want)
	}
}

func TestClaudeCodeIsOfferedTheKeysModelsAtTheirPrices(t *testing.T) {
	rates := connect.Rates{Input: decimal.RequireFromString("0.2"), Output: decimal.NewFromInt(1), CacheRead: new(decimal.RequireFromString("0.02"))}
	coder := connect.Model{ID: "coder", Window: 131072, Pricing: &rates}
	settings := rewrite(t, "{}", connect.Offer{Models: []connect.Model{coder, {ID: "lab/free"}}, Tiers: map[string]connect.Model{"claude-opus-5-6": coder}})

	holds(t, settings, "modelPicker.options.#.model", `["coder","lab/free"]`)
	says(t, settings.Get("modelPicker").Raw, "$0.20 in, $1.00 out", "No price", `"replaceBuiltInOptions": true`)
	const row = `{"input":0.2,"output":1,"cacheRead":0.02,"cacheWrite":0.2,"cacheWrite1h":0.2}`
	holds(t, settings, "modelPricing.overrides", `{"claude-opus-5-6":`+row+`,"coder":`+row+`}`)
}

func TestClaudeCodeStartsInAModeThatNeedsNoJudge(t *testing.T) {
	holds(t, rewrite(t, "{}", connect.Offer{}), "permissions.defaultMode", `"default"`)
	holds(t, rewrite(t, `{"permissions":{"defaultMode":"auto"}}`, connect.Offer{}), "permissions.defaultMode", `"auto"`)

	atAnthropic := rewrite(t, `{"env":{"CLAUDE_CODE_AUTO_MODE_SERVER":"0"}}`, connect.Offer{Chosen: connect.Model{AtAnthropic: true}})
	says(t, atAnthropic.Raw, "!defaultMode", "!AUTO_MODE", "!WebSearch")
}

func TestSearchIsTurnedOffAndOnAgainWithoutLosingAPersonsRule(t *testing.T) {
	searches := connect.Offer{Chosen: connect.Model{WebSearch: true}}
	off := rewrite(t, `{"permissions":{"deny":["Bash(rm *)"]}}`, connect.Offer{})
	off = rewrite(t, off.Raw, connect.Offer{})
	holds(t, off, "permissions.deny", `["Bash(rm *)","WebSearch"]`)
	on := rewrite(t, off.Raw, searches)
	holds(t, on, "permissions.deny", `["Bash(rm *)"]`)
	says(t, on.Raw, "!WebSearch")

	own := rewrite(t, `{"permissions":{"deny":["WebSearch"]}}`, connect.Offer{})
	holds(t, rewrite(t, own.Raw, searches), "permissions.deny", `["WebSearch"]`)

	codex := connect.Tools[1]
	for want, offer := range map[string]*connect.Offer{`"disabled"`: {}, `"live"`: &searches} {
		if text := codex.Text(connect.Endpoint{Offer: offer}); !strings.Contains(text, "web_search = "+want) {
			t.Errorf("want web_search = %s in:\n%s", want, text)
		}
	}
}

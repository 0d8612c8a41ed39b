package e2e

import (
	"net/http"
	"testing"

	"launchpad/internal/provider"
)

func TestANameWithAWindowSuffixIsRoutedAsTheNameItself(t *testing.T) {
	b, _ := twoModels(t)
	anthropic := b.reach(t, provider.Anthropic)
	b.Admin(http.MethodPut, "/aliases", `{"name":"quick","models":["small"]}`)
	b.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"claude-sonnet-4-6","model":"small"},{"pattern":"claude-opus-*","model":"anthropic/*"},
		{"pattern":"claude-haiku-5-5","model":"coder"},{"pattern":"claude-haiku-5-5[1m]","model":"small"}]}`)
	for name, model := range map[string]string{
		"claude-sonnet-4-6[1m]": "small", "Claude-Sonnet-4-6[1M]": "small", "claude-sonnet-5[1m]": "coder",
		"coder[1m]": "coder", "small[200k]": "small", "quick[1m][1m]": "small", "coder[big]": "", "[1m]": "",
		"claude-haiku-5-5": "coder", "claude-haiku-5-5[1m]": "small",
		"claude-opus-5-5[1m]": "anthropic/claude-opus-5-5", "anthropic/claude-opus-5-5[1m]": "anthropic/claude-opus-5-5",
	} {
		equal(t, name, b.servedBy(b.key, name), model)
	}
	equal(t, "the id that the provider is asked for", anthropic.Last().Get("model").Str, "claude-opus-5-5")
	equal(t, "the model's entry", b.Do(http.MethodGet, "/v1/models/small%5B1m%5D", b.key, nil).Get("id").Str, "small")
}

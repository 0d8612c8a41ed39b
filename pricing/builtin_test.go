package pricing

import (
	"slices"
	"strings"
	"testing"
)

func TestOlderModelsArePricedButNotListed(t *testing.T) {
	book := bookWith(t, `{"new": {"litellm_provider": "openai", "input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06}}`)
	for key := range olderModels() {
		vendor, id, _ := strings.Cut(key, "/")
		if !book.Price(key).Priced() || slices.Contains(book.Listed(vendor), id) {
			t.Errorf("%s is unpriced, or is listed", key)
		}
	}
	if got := shown(book.Price("anthropic/claude-sonnet-4-5-20250929").Rates); got != "[3 0.3 3.75 6 15]" {
		t.Errorf("a dated name costs %s", got)
	}
}

func TestLiteLLMsOwnAliasesAreNotListed(t *testing.T) {
	book := bookWith(t, `{
		"claude-x": {"litellm_provider": "anthropic", "input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06},
		"claude-x-latest": {"alias_of": "claude-x"}}`)
	for _, id := range book.Listed("anthropic") {
		if strings.HasSuffix(id, "-latest") {
			t.Errorf("%s is listed, and Anthropic has no such model", id)
		}
	}
	if slices.Contains(book.Listed("openai"), "gpt-astra-latest") || !slices.Contains(book.Listed("gemini"), "gemini-flash-latest") {
		t.Error("LiteLLM's alias is listed, or Google's own is not")
	}
}

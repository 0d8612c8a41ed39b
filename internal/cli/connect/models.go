package connect

import "github.com/shopspring/decimal"

// Model is an entry of the daemon's list of models.
type Model struct {
	ID     string `json:"id"`
	Window int64  `json:"max_input_tokens"`
	// Task is "embedding" or "rerank" for a model that writes no text.
	Task        string `json:"task"`
	FillsMiddle bool   `json:"fill_in_middle"`
	// Pricing is nil for a model that has no price.
	Pricing *Rates `json:"pricing"`
	// WebSearch says that the daemon can search the web for this key and model.
	WebSearch bool `json:"web_search"`
	// AtAnthropic says that Anthropic serves the model, with its own search and its own check for auto mode.
	AtAnthropic bool `json:"web_search_native"`
}

func (m Model) String() string { return m.ID }

// Rates are a model's prices, in dollars per million tokens. One that is nil is not set.
type Rates struct {
	Input        decimal.Decimal  `json:"input_per_million"`
	CacheRead    *decimal.Decimal `json:"cache_read_per_million"`
	CacheWrite   *decimal.Decimal `json:"cache_write_per_million"`
	CacheWrite1h *decimal.Decimal `json:"cache_write_1h_per_million"`
	Output       decimal.Decimal  `json:"output_per_million"`
}

// Offer is what the daemon offers a key.
type Offer struct {
	// Chosen is the model that the agent is set up for.
	Chosen Model
	Models []Model
	// Tiers maps Claude Code's own names to the models that they reach. It is empty for other agents.
	Tiers map[string]Model
}

package pricing

import (
	"regexp"
	"strings"
)

// Listing is a provider's list price for one model.
type Listing struct {
	Rates
	Tiers         []Tier `json:"tiers,omitempty"`
	ContextTokens int64  `json:"context_tokens,omitempty"`
	MaxOutput     int64  `json:"max_output_tokens,omitempty"`
	// AsOf is a date, as YYYY-MM-DD.
	AsOf string `json:"as_of,omitempty"`
	// SourceURL is where the figures are published.
	SourceURL string `json:"source_url,omitempty"`

	// absent is set only on a listing that was just read from a file.
	absent absentColumns
}

// Catalog is list prices by list key, in lower case: "anthropic/ID", "openai/ID",
// "gemini/ID", or "PROVIDER/ID" for one provider alone.
type Catalog map[string]Listing

// Vendors are the providers that have list prices.
var Vendors = []string{"anthropic", "openai", "gemini"}

// snapshot ends the id of a dated or numbered version of a model, or of its moving alias.
var snapshot = regexp.MustCompile(`(-\d{8}|-\d{4}-\d\d-\d\d|-\d\d-\d{4}|-\d\d-\d\d|-\d{3,4}|-latest|-0)$`)

// spellings lists, in lower case, the names whose price can be a model's: its own, and then that of the model it is a version of.
func spellings(model string) []string {
	model = strings.ToLower(model)
	// Gemini lists its own models with "models/" before the id.
	plain := strings.Replace(model, "/models/", "/", 1)
	return []string{model, plain, snapshot.ReplaceAllString(plain, "")}
}

// find returns the key that prices a model: its own, or else that of the model it is a version of.
func (c Catalog) find(key string) (string, bool) {
	for _, name := range spellings(key) {
		if _, ok := c[name]; ok {
			return name, true
		}
	}
	return "", false
}

func (l Listing) price(key string) Price {
	return Price{Rates: l.Rates, Tiers: l.Tiers, Source: SourceList, ListKey: key, ContextTokens: l.ContextTokens, MaxOutput: l.MaxOutput}
}

package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/shopspring/decimal"

	"launchpad/internal/base/words"
	"launchpad/internal/cli/connect/settings"
)

// claudeNames are the names that Claude Code asks for: one for each tier, and the one for auto mode's check.
var claudeNames = []string{claudeDefault, "claude-sonnet-5-6", "claude-haiku-5-5", "claude-fable-5-2", "claude-sonnet-5"}

// maxPickerRows keeps a provider's long list of models from burying the box's own, which come first.
const maxPickerRows = 20

type pickerRow struct {
	Model       string `json:"model"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

// claudePicker makes /model offer the models of this key, in place of Claude's at Anthropic's prices.
func claudePicker(offer *Offer) []settings.Edit {
	rows := []pickerRow{}
	for _, m := range offer.Models[:min(len(offer.Models), maxPickerRows)] {
		rows = append(rows, pickerRow{m.ID, m.ID, describe(m)})
	}
	return []settings.Edit{settings.Set(rows, "modelPicker", "options"), settings.Set(true, "modelPicker", "replaceBuiltInOptions")}
}

func describe(m Model) string {
	description := "No price"
	if m.Pricing != nil {
		description = fmt.Sprintf("%s in, %s out per million tokens", words.ExactDollars(m.Pricing.Input), words.ExactDollars(m.Pricing.Output))
	}
	if m.Window > 0 {
		description += fmt.Sprintf(" · window of %d", m.Window)
	}
	return description
}

// claudeRates are in dollars per million tokens.
type claudeRates struct {
	Input        json.Number `json:"input"`
	Output       json.Number `json:"output"`
	CacheRead    json.Number `json:"cacheRead"`
	CacheWrite   json.Number `json:"cacheWrite"`
	CacheWrite1h json.Number `json:"cacheWrite1h"`
}

// claudePricing gives each name that Claude Code may ask for the rates of the model that it reaches.
func claudePricing(offer *Offer) settings.Edit {
	overrides := map[string]claudeRates{}
	add := func(name string, rates *Rates) {
		if rates == nil {
			return
		}
		number := func(rate *decimal.Decimal) json.Number { return json.Number(cmp.Or(rate, &rates.Input).String()) }
		overrides[name] = claudeRates{
			Input: number(&rates.Input), Output: number(&rates.Output), CacheRead: number(rates.CacheRead),
			CacheWrite: number(rates.CacheWrite), CacheWrite1h: number(cmp.Or(rates.CacheWrite1h, rates.CacheWrite)),
		}
	}
	for _, m := range offer.Models {
		add(m.ID, m.Pricing)
	}
	for name, m := range offer.Tiers {
		add(name, m.Pricing)
	}
	return settings.Set(overrides, "modelPricing", "overrides")
}

// pricesFile is beside the settings. It holds the prices alone, and so may be readable by everyone.
const pricesFile = "launchpad-prices.json"

// WritePrices saves Claude Code's prices beside its settings, and returns the advice that puts them in force. That takes
// root, since Claude Code heeds prices only in a machine's managed settings. For other agents it does nothing.
func (t *Tool) WritePrices(settingsPath string, e Endpoint) (advice []string, err error) {
	if t != claude || e.Offer == nil {
		return nil, nil
	}
	prices, err := t.format.Apply(nil, []settings.Edit{claudePricing(e.Offer)})
	if err != nil {
		return nil, err
	}
	installed := filepath.Join(localPolicyFolder(), "managed-settings.d", pricesFile)
	if current, err := os.ReadFile(installed); err == nil && bytes.Equal(current, prices) {
		return nil, nil
	}
	path, err := filepath.Abs(filepath.Join(filepath.Dir(settingsPath), pricesFile))
	if err != nil {
		return nil, err
	}
	if err := settings.Replace(path, prices, 0o644); err != nil {
		return nil, fmt.Errorf("save the prices: %w", err)
	}
	if isPowerShell {
		return []string{"Claude Code takes prices only from this machine's managed settings. To make /cost agree with the ledger, copy " + path + " to " + installed + " as an administrator."}, nil
	}
	return []string{
		"Claude Code takes prices only from this machine's managed settings. To make /cost agree with the ledger, run:",
		"  sudo mkdir -p " + shellescape.Quote(filepath.Dir(installed)) + " && sudo install -m 644 " + shellescape.QuoteCommand([]string{path, installed}),
	}, nil
}

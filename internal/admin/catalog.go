package admin

import (
	"context"

	"launchpad/internal/base/words"
	"launchpad/internal/provider"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

// PriceImport is what a price file changes.
type PriceImport struct {
	Applied   bool               `json:"applied"`
	Changes   []pricing.Revision `json:"changes"`
	Unchanged int                `json:"unchanged" doc:"The file's models whose price is the same already."`
	Skipped   []pricing.Skipped  `json:"skipped,omitempty" doc:"The entries of LiteLLM's file that were left out."`
}

// PriceCatalog returns the list prices in force. The caller must not change them.
func (s *Service) PriceCatalog(who Principal) (pricing.Catalog, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.book.Catalog(), nil
}

// ImportPrices previews a catalog, as our CSV or LiteLLM's JSON, and with apply makes its changes.
func (s *Service) ImportPrices(who Principal, file []byte, apply bool) (PriceImport, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return PriceImport{}, err
	}
	var endpoints []string
	for _, p := range s.providers.Providers() {
		if p.Kind == provider.Compatible {
			endpoints = append(endpoints, p.Name)
		}
	}
	newer, skipped, err := pricing.ParseCatalog(file, s.now(), endpoints...)
	if err != nil {
		return PriceImport{}, err
	}
	result := PriceImport{Applied: apply, Skipped: skipped}
	err = s.apply(who, func(change *setting.Change) error {
		result.Changes = s.book.Catalog().Revisions(newer)
		result.Unchanged = len(newer) - len(result.Changes)
		if !apply || len(result.Changes) == 0 {
			return nil
		}
		change.Log("prices.import", "list prices", words.Plural(len(result.Changes), "model")+" changed")
		return s.book.Import(change, result.Changes, s.now())
	})
	if err != nil || !apply {
		return result, err
	}
	return result, s.reconcile(context.Background())
}

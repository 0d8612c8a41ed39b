package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	Ignored   []string           `json:"ignored_columns,omitempty" doc:"The columns of a CSV file that were not read."`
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
	newer, err := pricing.ReadFile(file, s.now(), endpoints...)
	if err != nil {
		return PriceImport{}, err
	}
	result := PriceImport{Applied: apply, Skipped: newer.Skipped, Ignored: newer.IgnoredColumns}
	err = s.apply(who, func(change *setting.Change) error {
		result.Changes = s.book.Revisions(newer.Catalog)
		s.warnOfUnchargedPrices(result.Changes)
		result.Unchanged = len(newer.Catalog) - len(result.Changes)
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

// warnOfUnchargedPrices marks the prices that no request can be charged, because their names lead to no provider.
func (s *Service) warnOfUnchargedPrices(changes []pricing.Revision) {
	for i, change := range changes {
		name, _, _ := strings.Cut(change.Model, "/")
		_, missing := s.providers.Provider(name)
		if change.Warning == "" && missing != nil && !slices.Contains(pricing.Vendors, name) {
			changes[i].Warning = fmt.Sprintf("no provider is named %q, so no request is charged this price; savings can still be measured against it", name)
		}
	}
}

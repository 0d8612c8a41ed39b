package admin

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"

	"launchpad/internal/access"
	"launchpad/internal/provider"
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
	s.repricing.Lock()
	defer s.repricing.Unlock()
	result := PriceImport{Applied: apply, Changes: s.book.Catalog().Revisions(newer), Skipped: skipped}
	if result.Unchanged = len(newer) - len(result.Changes); !apply || len(result.Changes) == 0 {
		return result, nil
	}
	if err := s.book.Import(who.name, result.Changes, s.now()); err != nil {
		return result, err
	}
	event := access.Event{Actor: who.name, Action: "prices.import", Target: "list prices", Detail: english.Plural(len(result.Changes), "model", "") + " changed"}
	return result, errors.Join(s.directory.Record(event), s.reconcile(context.Background()))
}

package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/pricing"
)

// ModelPrice is the price in force for one model.
type ModelPrice struct {
	Model string `json:"model"`
	pricing.Price
	Awaited  bool             `json:"awaited,omitempty" doc:"Some requests wait for this model's price."`
	Revision setting.Revision `json:"revision" doc:"Changes whenever the override does."`
}

// Prices lists the served models' prices, and then those of the other models
// that were used, are compared with or have an override.
func (s *Service) Prices(who Principal) ([]ModelPrice, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	awaited, err := s.ledger.Awaited()
	if err != nil {
		return nil, err
	}
	baselines := s.book.Baselines()
	used := s.billedProviderModels(meter.Filter{From: s.now().AddDate(0, 0, -90)})
	others := slices.Concat(used, awaited, s.book.Overridden(), []string{baselines.Comparison, baselines.Reference})
	slices.Sort(others)
	var prices []ModelPrice
	for _, model := range append(s.modelNames(), others...) {
		if model != "" && !slices.ContainsFunc(prices, func(p ModelPrice) bool { return p.Model == model }) {
			price := s.price(model)
			price.Awaited = !price.Priced() && slices.Contains(awaited, model)
			prices = append(prices, price)
		}
	}
	return prices, nil
}

// Price is one model's price.
func (s *Service) Price(who Principal, model string) (ModelPrice, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	return s.price(s.book.OverrideName(model)), nil
}

// PriceWithoutOverride is the price that a model would have after ResetPrice.
func (s *Service) PriceWithoutOverride(who Principal, model string) (pricing.Price, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return pricing.Price{}, err
	}
	return s.book.WithoutOverride(model), nil
}

// PriceHistory returns up to limit changes, newest first. Unless they are zero, model
// picks one model's, and before picks those older than the change with that ID.
func (s *Service) PriceHistory(who Principal, model string, before uint64, limit int) ([]pricing.Change, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.book.History(model, before, limit)
}

func (s *Service) price(model string) ModelPrice {
	current := s.book.PriceSetting(model)
	return ModelPrice{Model: model, Price: current.Value, Revision: current.Revision}
}

// priceable spells the name of a model that can have a price: one that can be
// asked for, is in the catalog, or is gone but still has an override or waiting rows.
func (s *Service) priceable(field, typed string) (string, error) {
	model := strings.TrimSpace(typed)
	if model == "" {
		return "", problem.Invalid(field, "is required")
	}
	if target, ok := s.router.Target(model); ok {
		return s.book.OverrideName(target.Name), nil
	}
	awaited, err := s.ledger.Awaited()
	if err != nil {
		return "", err
	}
	source := s.book.Price(model).Source
	switch {
	case source == pricing.SourceOverride, slices.Contains(awaited, model):
		return s.book.OverrideName(model), nil
	case source == pricing.SourceList:
		return strings.ToLower(model), nil
	}
	return model, s.checkModels(field, model)
}

// SetPrice replaces a model's override, which prices its next request and any that wait for a price.
func (s *Service) SetPrice(who Principal, seen setting.Revision, model string, typed pricing.TypedRates) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	model, rates, err := s.parsePrice(model, typed)
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(who, model, func(change *setting.Change) error { return s.override(change, seen, model, rates) })
}

// PricesRevision changes whenever any model's override does.
func (s *Service) PricesRevision(who Principal) (setting.Revision, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Any, err
	}
	return s.book.OverridesRevision(), nil
}

// AddPrice is SetPrice for an editor who could name any model. seen is a PricesRevision.
func (s *Service) AddPrice(who Principal, seen setting.Revision, model string, typed pricing.TypedRates) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	model, rates, err := s.parsePrice(model, typed)
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(who, model, func(change *setting.Change) error {
		if err := seen.Check(s.book.OverridesRevision()); err != nil {
			return err
		}
		return s.override(change, setting.Any, model, rates)
	})
}

func (s *Service) parsePrice(typedModel string, typed pricing.TypedRates) (string, pricing.Rates, error) {
	rates, err := typed.Parse()
	if err != nil {
		return "", pricing.Rates{}, err
	}
	model, err := s.priceable("model", typedModel)
	return model, rates, err
}

func (s *Service) override(change *setting.Change, seen setting.Revision, model string, rates pricing.Rates) error {
	entry, err := s.book.Override(change, seen, model, rates, s.now())
	if err != nil {
		return err
	}
	change.Log("price.update", model, fromTo(DescribeRates(entry.Before), DescribeRates(entry.After)))
	return nil
}

// ResetPrice removes a model's override.
func (s *Service) ResetPrice(who Principal, seen setting.Revision, model string) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	model, err := s.priceable("model", model)
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(who, model, func(change *setting.Change) error {
		if other := s.book.Price(model).OverrideOf; other != "" {
			return problem.Conflict("model", "%s has no override of its own; it is priced by that of %s", model, other)
		}
		entry, err := s.book.Reset(change, seen, model, s.now())
		if err != nil || !change.Modified() {
			return err
		}
		change.Log("price.reset", model, fromTo(DescribeRates(entry.Before), DescribeRates(entry.After)))
		return nil
	})
}

// reprice changes a model's price, and then prices the rows that waited for one.
func (s *Service) reprice(who Principal, model string, prepare func(*setting.Change) error) (ModelPrice, error) {
	if err := s.apply(who, prepare); err != nil {
		return ModelPrice{}, err
	}
	return s.price(model), s.reconcile(context.Background())
}

// DescribeRates puts rates in a line of words. nil is unpriced.
func DescribeRates(r *pricing.Rates) string {
	if r == nil {
		return "unpriced"
	}
	optional := func(rate *decimal.Decimal) string {
		if rate == nil {
			return "blank"
		}
		return pricing.Exact(*rate)
	}
	return fmt.Sprintf("input %s, cache read %s, cache write %s, output %s",
		pricing.Exact(r.Input), optional(r.CacheRead), optional(r.CacheWrite), pricing.Exact(r.Output))
}

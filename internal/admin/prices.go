package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/pricing"
)

// ModelPrice is the price in force for one model.
type ModelPrice struct {
	Model string `json:"model"`
	pricing.Price
	Awaited  bool   `json:"awaited,omitempty" doc:"Some requests wait for this model's price."`
	Revision string `json:"revision" doc:"Changes whenever the price does."`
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
	baselines, used := s.book.Baselines(), s.usedModels(meter.Filter{From: s.now().AddDate(0, 0, -90)})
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
	return s.price(model), nil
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
	price := ModelPrice{Model: model, Price: s.book.Price(model)}
	price.Revision = string(price.Source)
	if !price.Changed.IsZero() {
		price.Revision = strconv.FormatInt(price.Changed.UnixNano(), 36)
	}
	return price
}

// priceable spells the name of a model that can have a price: one that can be
// asked for, is in the catalog, or is gone but still has an override or waiting rows.
func (s *Service) priceable(field, model string) (string, error) {
	if model = strings.TrimSpace(model); model == "" {
		return "", problem.Invalid(field, "is required")
	}
	if target, ok := s.router.Target(model); ok {
		return target.Name, nil
	}
	awaited, err := s.ledger.Awaited()
	switch price := s.book.Price(model); {
	case err != nil, price.Source == pricing.SourceOverride, slices.Contains(awaited, model):
		return model, err
	case price.Source == pricing.SourceList:
		return strings.ToLower(model), nil
	}
	return model, s.checkModels(field, model)
}

// SetPrice replaces a model's override, which prices its next request and any
// that wait for a price. Unless revision is "", it must be the price's current one.
func (s *Service) SetPrice(who Principal, model string, typed pricing.TypedRates, revision string) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	rates, err := typed.Parse()
	if err != nil {
		return ModelPrice{}, err
	}
	if model, err = s.priceable("model", model); err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(who, "price.update", model, revision, func() error { return s.book.Override(model, rates, s.now()) })
}

// ResetPrice removes a model's override.
func (s *Service) ResetPrice(who Principal, model, revision string) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	model, err := s.priceable("model", model)
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(who, "price.reset", model, revision, func() error { return s.book.Reset(model) })
}

func (s *Service) reprice(who Principal, action, model, revision string, change func() error) (ModelPrice, error) {
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before := s.price(model)
	if revision != "" && revision != before.Revision {
		return ModelPrice{}, problem.Conflict("", "someone else just changed these rates to %s; try again to replace them", DescribeRates(before.Known()))
	}
	if err := change(); err != nil {
		return ModelPrice{}, err
	}
	after := s.price(model)
	if after.Revision == before.Revision {
		return after, nil
	}
	kept := pricing.Change{At: s.now(), By: who.name, Model: model, Action: "reset", Before: before.Known(), After: after.Known()}
	if after.Source == pricing.SourceOverride {
		kept.Action = "override"
	}
	if err := s.book.Record(kept); err != nil {
		return after, err
	}
	if err := s.audit(who, action, model, DescribeRates(kept.Before), DescribeRates(kept.After)); err != nil {
		return after, err
	}
	return after, s.reconcile(context.Background())
}

// reconcile prices the rows that waited for a price that is now known, and counts them against the limits.
func (s *Service) reconcile(ctx context.Context) error {
	priced, err := s.ledger.Reconcile(ctx, s.book.Price)
	if priced > 0 {
		return errors.Join(err, s.enforcer.Recount(s.now()))
	}
	return err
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

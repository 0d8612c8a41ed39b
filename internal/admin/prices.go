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
func (s *Service) Prices() ([]ModelPrice, error) {
	awaited, err := s.Ledger.Awaited()
	if err != nil {
		return nil, err
	}
	baselines, used := s.Book.Baselines(), s.UsedModels(meter.Filter{From: s.Now().AddDate(0, 0, -90)})
	others := slices.Concat(used, awaited, s.Book.Overridden(), []string{baselines.Comparison, baselines.Reference})
	slices.Sort(others)
	var prices []ModelPrice
	for _, model := range append(s.ModelNames(), others...) {
		if model != "" && !slices.ContainsFunc(prices, func(p ModelPrice) bool { return p.Model == model }) {
			price := s.Price(model)
			price.Awaited = !price.Priced() && slices.Contains(awaited, model)
			prices = append(prices, price)
		}
	}
	return prices, nil
}

// Price is one model's price.
func (s *Service) Price(model string) ModelPrice {
	price := ModelPrice{Model: model, Price: s.Book.Price(model)}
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
	if target, ok := s.Router.Target(model); ok {
		return target.Name, nil
	}
	awaited, err := s.Ledger.Awaited()
	switch price := s.Book.Price(model); {
	case err != nil, price.Source == pricing.SourceOverride, slices.Contains(awaited, model):
		return model, err
	case price.Source == pricing.SourceList:
		return strings.ToLower(model), nil
	}
	return model, s.checkModels(field, model)
}

// SetPrice replaces a model's override, which prices its next request and any
// that wait for a price. Unless revision is "", it must be the price's current one.
func (s *Service) SetPrice(by, model string, typed pricing.TypedRates, revision string) (ModelPrice, error) {
	rates, err := typed.Parse()
	if err != nil {
		return ModelPrice{}, err
	}
	if model, err = s.priceable("model", model); err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(by, "price.update", model, revision, func() error { return s.Book.Override(model, rates, s.Now()) })
}

// ResetPrice removes a model's override.
func (s *Service) ResetPrice(by, model, revision string) (ModelPrice, error) {
	model, err := s.priceable("model", model)
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(by, "price.reset", model, revision, func() error { return s.Book.Reset(model) })
}

func (s *Service) reprice(by, action, model, revision string, change func() error) (ModelPrice, error) {
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before := s.Price(model)
	if revision != "" && revision != before.Revision {
		return ModelPrice{}, problem.Conflict("", "someone else just changed these rates to %s; try again to replace them", DescribeRates(before.Known()))
	}
	if err := change(); err != nil {
		return ModelPrice{}, err
	}
	after := s.Price(model)
	if after.Revision == before.Revision {
		return after, nil
	}
	kept := pricing.Change{At: s.Now(), By: by, Model: model, Action: "reset", Before: before.Known(), After: after.Known()}
	if after.Source == pricing.SourceOverride {
		kept.Action = "override"
	}
	if err := s.Book.Record(kept); err != nil {
		return after, err
	}
	if err := s.audit(by, action, model, DescribeRates(kept.Before), DescribeRates(kept.After)); err != nil {
		return after, err
	}
	return after, s.Reconcile(context.Background())
}

// Reconcile prices the rows that waited for a price that is now known, and counts them against the limits.
func (s *Service) Reconcile(ctx context.Context) error {
	priced, err := s.Ledger.Reconcile(ctx, s.Book.Price)
	if priced > 0 {
		return errors.Join(err, s.Enforcer.Recount(s.Now()))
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

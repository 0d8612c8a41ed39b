package admin

import (
	"fmt"
	"strconv"

	"github.com/shopspring/decimal"

	"launchpad/internal/problem"
	"launchpad/pricing"
)

// ModelPrice is the price in force for one model.
type ModelPrice struct {
	Model string `json:"model"`
	pricing.Price
	Revision string `json:"revision" doc:"Changes whenever the price does."`
}

// Prices lists every served model's price.
func (s *Service) Prices() []ModelPrice {
	prices := []ModelPrice{}
	for _, model := range s.ModelNames() {
		prices = append(prices, s.price(model))
	}
	return prices
}

func (s *Service) price(model string) ModelPrice {
	price := ModelPrice{Model: model, Price: s.Book.Price(model)}
	price.Revision = string(price.Source)
	if !price.Changed.IsZero() {
		price.Revision = strconv.FormatInt(price.Changed.UnixNano(), 36)
	}
	return price
}

// SetPrice replaces a model's override, which prices its next request. Unless
// revision is "", it must be the price's current one.
func (s *Service) SetPrice(by, model string, typed pricing.TypedRates, revision string) (ModelPrice, error) {
	rates, err := typed.Parse()
	if err != nil {
		return ModelPrice{}, err
	}
	return s.reprice(by, "price.update", model, revision, func() error { return s.Book.Override(model, rates, s.Now()) })
}

// ResetPrice removes a model's override.
func (s *Service) ResetPrice(by, model, revision string) (ModelPrice, error) {
	return s.reprice(by, "price.reset", model, revision, func() error { return s.Book.Reset(model) })
}

func (s *Service) reprice(by, action, model, revision string, change func() error) (ModelPrice, error) {
	if err := s.checkModels("model", model); err != nil {
		return ModelPrice{}, err
	}
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before := s.price(model)
	if revision != "" && revision != before.Revision {
		return ModelPrice{}, problem.Conflict("", "someone else just changed these rates to %s; try again to replace them", describeRates(before.Rates))
	}
	if err := change(); err != nil {
		return ModelPrice{}, err
	}
	after := s.price(model)
	return after, s.audit(by, action, model, describeRates(before.Rates), describeRates(after.Rates))
}

func describeRates(r pricing.Rates) string {
	optional := func(rate *decimal.Decimal) string {
		if rate == nil {
			return "blank"
		}
		return pricing.Exact(*rate)
	}
	return fmt.Sprintf("input %s, cache read %s, cache write %s, output %s",
		pricing.Exact(r.Input), optional(r.CacheRead), optional(r.CacheWrite), pricing.Exact(r.Output))
}

package admin

import (
	"cmp"
	"fmt"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

// Baselines are the models that savings are measured against.
type Baselines struct {
	pricing.Baselines
	Revision setting.Revision `json:"revision" doc:"Changes whenever the models do."`
}

// Baselines reads the two models.
func (s *Service) Baselines(who Principal) (Baselines, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Baselines{}, err
	}
	return s.baselines(), nil
}

func (s *Service) baselines() Baselines {
	current := s.book.BaselinesSetting()
	return Baselines{Baselines: current.Value, Revision: current.Revision}
}

// SetBaselines chooses the models that later requests are compared with. "" is the default of each.
func (s *Service) SetBaselines(who Principal, seen setting.Revision, typed pricing.Baselines) (Baselines, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Baselines{}, err
	}
	comparison, err := s.pricedModel("comparison_model", typed.Comparison)
	if err != nil {
		return Baselines{}, err
	}
	reference, err := s.pricedModel("reference_model", typed.Reference)
	if err != nil {
		return Baselines{}, err
	}
	chosen := pricing.Baselines{Comparison: comparison, Reference: reference}
	err = s.apply(who, func(change *setting.Change) error {
		change.Log("baselines.update", "savings", fromTo(describeBaselines(s.book.Baselines()), describeBaselines(chosen)))
		return s.book.SetBaselines(change, seen, chosen)
	})
	return s.baselines(), err
}

// pricedModel spells the name of a model that has a price. A blank stays blank.
func (s *Service) pricedModel(field, typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	model, err := s.priceable(field, typed)
	if err != nil {
		return "", err
	}
	if !s.book.Price(model).Priced() {
		return "", problem.Invalid(field, "%q has no price; set one first", model)
	}
	return model, nil
}

func describeBaselines(b pricing.Baselines) string {
	return fmt.Sprintf("comparison %s, reference %s", cmp.Or(b.Comparison, pricing.DefaultComparison), cmp.Or(b.Reference, "automatic"))
}

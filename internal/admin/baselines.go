package admin

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/pricing"
)

// Baselines are the models that savings are measured against.
type Baselines struct {
	pricing.Baselines
	Revision string `json:"revision" doc:"Changes whenever the models do."`
}

// Baselines reads the two models.
func (s *Service) Baselines(who Principal) (Baselines, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Baselines{}, err
	}
	return s.baselines(), nil
}

func (s *Service) baselines() Baselines {
	b, sum := s.book.Baselines(), fnv.New64a()
	fmt.Fprintf(sum, "%q", b)
	return Baselines{b, strconv.FormatUint(sum.Sum64(), 36)}
}

// SetBaselines chooses the models that later requests are compared with. "" is
// the default of each. Unless revision is "", it must be the current one.
func (s *Service) SetBaselines(who Principal, to pricing.Baselines, revision string) (after Baselines, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Baselines{}, err
	}
	if to.Comparison, err = s.baseline("comparison_model", to.Comparison); err != nil {
		return after, err
	}
	if to.Reference, err = s.baseline("reference_model", to.Reference); err != nil {
		return after, err
	}
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before := s.baselines()
	if revision != "" && revision != before.Revision {
		return after, problem.Conflict("", "someone else just changed these to %s; try again to replace them", before.describe())
	}
	if err := s.book.SetBaselines(to); err != nil {
		return after, err
	}
	after = s.baselines()
	return after, s.audit(who, "baselines.update", "savings", before.describe(), after.describe())
}

func (s *Service) baseline(field, model string) (string, error) {
	if strings.TrimSpace(model) == "" {
		return "", nil
	}
	model, err := s.priceable(field, model)
	if err == nil && !s.book.Price(model).Priced() {
		err = problem.Invalid(field, "%q has no price; set one first", model)
	}
	return model, err
}

func (b Baselines) describe() string {
	return fmt.Sprintf("comparison %s, reference %s", b.Comparison, cmp.Or(b.Reference, "automatic"))
}

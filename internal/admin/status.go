package admin

import (
	"os"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
)

// Model is a served model's condition.
type Model struct {
	engine.Status
	Waiting int `json:"waiting" doc:"Requests in the fair queue."`
}

// DescribeNextTry words a model's or a replica's NextTry. It returns "" if no start is planned.
func DescribeNextTry(nextTry, now time.Time) string {
	switch {
	case nextTry.IsZero():
		return ""
	case nextTry.After(now):
		return "next try " + words.Between(now, nextTry)
	}
	return "trying again now"
}

// Appliance is the condition of the whole box.
type Appliance struct {
	PID          int          `json:"pid" doc:"The process that serves. A handover changes it."`
	DefaultModel string       `json:"default_model"`
	Timezone     string       `json:"timezone"`
	Models       []Model      `json:"models"`
	GPUs         gpu.Snapshot `json:"gpus"`
}

// Status reads the box's condition.
func (s *Service) Status(who Principal) (Appliance, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Appliance{}, err
	}
	return s.status(), nil
}

// HasModel reports whether a name is that of a hosted model, or of a provider's.
func (s *Service) HasModel(who Principal, name string) (bool, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return false, err
	}
	_, exists := s.router.Target(name)
	return exists, nil
}

func (s *Service) status() Appliance {
	return Appliance{PID: os.Getpid(), DefaultModel: s.defaultModel(), Timezone: s.zone.String(), Models: s.models(), GPUs: s.gpus()}
}

// modelNames lists the served models and their adapters.
func (s *Service) modelNames() (names []string) {
	for _, model := range s.models() {
		names = append(names, model.Name)
		names = append(names, model.Adapters...)
	}
	return names
}

// checkModels refuses a name that is neither a served model nor the exact name of a route's target.
func (s *Service) checkModels(field string, names ...string) error {
	served := s.modelNames()
	for _, name := range names {
		target, _ := s.router.Target(name)
		known := target.Name == name || slices.Contains(served, name)
		if name == "" || !known {
			return problem.Invalid(field, "there is no model named %q; the models are %s", name, strings.Join(served, ", "))
		}
	}
	return nil
}

package admin

import (
	"slices"
	"strings"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/internal/base/problem"
)

// Model is a served model's condition.
type Model struct {
	engine.Status
	Waiting int `json:"waiting" doc:"Requests in the fair queue."`
}

// Appliance is the condition of the whole box.
type Appliance struct {
	DefaultModel string       `json:"default_model"`
	Timezone     string       `json:"timezone"`
	Models       []Model      `json:"models"`
	GPUs         gpu.Snapshot `json:"gpus"`
}

// Status reads the box's condition.
func (s *Service) Status() Appliance {
	return Appliance{s.DefaultModel(), s.Zone.String(), s.Models(), s.GPUs()}
}

// ModelNames lists the served models.
func (s *Service) ModelNames() (names []string) {
	for _, model := range s.Models() {
		names = append(names, model.Name)
	}
	return names
}

func (s *Service) checkModels(field string, names ...string) error {
	served := s.ModelNames()
	for _, name := range names {
		if target, _ := s.Router.Target(name); target.Name != name && !slices.Contains(served, name) || name == "" {
			return problem.Invalid(field, "there is no model named %q; the models are %s", name, strings.Join(served, ", "))
		}
	}
	return nil
}

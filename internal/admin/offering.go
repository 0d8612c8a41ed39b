package admin

import (
	"launchpad/internal/provider"
)

// Offering names what the box can serve. It says nothing of who uses it, so a lead can read it.
type Offering struct {
	DefaultModel string            `json:"default_model"`
	Models       []string          `json:"models" doc:"The hosted models."`
	Aliases      []string          `json:"aliases"`
	Providers    []OfferedProvider `json:"providers"`
}

// OfferedProvider is a provider without its address.
type OfferedProvider struct {
	Name   string        `json:"name"`
	Kind   provider.Kind `json:"kind"`
	Models []string      `json:"models" doc:"The only models that can be asked of it. Empty allows any."`
}

// Offering lists the names that a policy, a limit or a tier map can have.
func (s *Service) Offering(who Principal) (Offering, error) {
	if err := who.Check(View); err != nil {
		return Offering{}, err
	}
	offering := Offering{DefaultModel: s.defaultModel(), Models: append([]string{}, s.modelNames()...), Aliases: []string{}, Providers: []OfferedProvider{}}
	for _, alias := range s.router.Aliases() {
		offering.Aliases = append(offering.Aliases, alias.Value.Name)
	}
	for _, p := range s.providers.Providers() {
		offering.Providers = append(offering.Providers, OfferedProvider{Name: p.Name, Kind: p.Kind, Models: p.Models})
	}
	return offering, nil
}

package admin

import (
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/admin/manifest"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// ExportSettings returns the box's settings as of one moment, with a reference in place of each secret.
func (s *Service) ExportSettings(who Principal) (m *manifest.Manifest, err error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	err = setting.Rehearse(who.name, func(*setting.Change) (err error) {
		m, err = s.currentSettings()
		return err
	})
	return m, err
}

func (s *Service) currentSettings() (*manifest.Manifest, error) {
	defaults := s.enforcer.Policy()
	m := &manifest.Manifest{
		Version:       manifest.Version,
		Models:        s.registry.Deployed(),
		Prices:        s.exportPrices(),
		Aliases:       []route.Alias{},
		TierMap:       s.router.Tiers(route.WholeBox).Value,
		AutoRouting:   new(s.router.Auto()),
		Policy:        new(s.exportPolicy(wholeAppliance)),
		DefaultPolicy: &manifest.DefaultPolicy{Models: defaults.Models, Limits: typedLimits(defaults.Limits)},
		Teams:         s.exportTeams(),
		Clients:       s.exportClients(),
		Limits:        s.exportLimits(),
	}
	if choice := s.registry.DefaultChoice(); choice.Owner != setting.File {
		m.DefaultModel = &choice.Value
	}
	for _, alias := range s.router.Aliases() {
		m.Aliases = append(m.Aliases, alias.Value)
	}
	var err error
	m.Providers, err = s.exportProviders()
	m.HideSecrets()
	return m, err
}

func (s *Service) exportProviders() ([]provider.New, error) {
	providers := []provider.New{}
	for _, p := range s.providers.Providers() {
		typed, err := p.Typed()
		if err != nil {
			return nil, err
		}
		if p.HasKey {
			typed.Key = "stored" // HideSecrets makes a reference of it.
		}
		providers = append(providers, typed)
	}
	return providers, nil
}

func (s *Service) exportPrices() []manifest.Price {
	prices := []manifest.Price{}
	for _, model := range s.book.Overridden() {
		rates, _ := s.book.OverrideOf(model)
		typed := rates.Typed()
		prices = append(prices, manifest.Price{Model: model, Input: typed.Input, CacheRead: typed.CacheRead, CacheWrite: typed.CacheWrite, Output: typed.Output})
	}
	return prices
}

func (s *Service) exportPolicy(team string) manifest.Policy {
	policy := s.directory.Policy(team).Value
	return manifest.Policy{Models: policy.Models, Providers: policy.Providers, Limits: typedLimits(policy.Limits)}
}

func (s *Service) exportTeams() []manifest.Team {
	teams := []manifest.Team{}
	for _, team := range s.directory.Teams() {
		owner := quota.Owner{Scope: quota.Team, Name: team.Name}
		teams = append(teams, manifest.Team{
			Name: team.Name, TeamSettings: team.TeamSettings,
			Limits: typedLimits(s.enforcer.Limits(owner)), Policy: s.exportPolicy(team.Name), TierMap: s.router.Tiers(owner).Value,
		})
	}
	return teams
}

func (s *Service) exportClients() []manifest.Client {
	clients := []manifest.Client{}
	for _, client := range s.directory.Clients() {
		clients = append(clients, s.exportClient(client))
	}
	return clients
}

func (s *Service) exportClient(client access.Client) manifest.Client {
	owner := quota.Owner{Scope: quota.Client, Name: client.Name}
	entry := manifest.Client{
		Name: client.Name, Team: client.Team, Models: client.Models, Providers: client.Providers, Optimize: client.Optimize,
		Limits: typedLimits(s.enforcer.Limits(owner)), TierMap: s.router.Tiers(owner).Value,
	}
	if client.Weight > 1 {
		entry.Weight = client.Weight
	}
	if client.Suspended {
		entry.Suspended = new(true)
		entry.SuspendedReason = client.SuspendedReason
	}
	return entry
}

// scopesOfLimitsSection have no section of their own in the file. Keys are not in it at all.
var scopesOfLimitsSection = []quota.Scope{quota.Appliance, quota.User, quota.Agent, quota.Application, quota.Environment}

func (s *Service) exportLimits() []manifest.OwnerLimits {
	all := []manifest.OwnerLimits{}
	for _, owner := range s.enforcer.Owners() {
		if slices.Contains(scopesOfLimitsSection, owner.Scope) {
			all = append(all, manifest.OwnerLimits{Scope: string(owner.Scope), Name: owner.Name, Limits: typedLimits(s.enforcer.Limits(owner))})
		}
	}
	return all
}

// typedLimits leaves out the inherited ones.
func typedLimits(limits []quota.Limit) (typed []quota.TypedLimit) {
	for _, limit := range quota.OwnLimits(limits) {
		typed = append(typed, limit.Typed())
	}
	return typed
}

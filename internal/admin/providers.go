package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/provider"
)

// Egress is the providers, and the switch that stops all requests to them.
type Egress struct {
	Stopped   bool             `json:"stopped" doc:"Whether nothing may be sent to any provider."`
	Providers []ProviderStatus `json:"providers"`
}

// ProviderStatus is a provider, and who may reach it.
type ProviderStatus struct {
	provider.Provider
	Clients []string `json:"clients" doc:"The clients whose requests may be sent to it."`
}

// Egress lists the providers by name.
func (s *Service) Egress(who Principal) (Egress, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Egress{}, err
	}
	egress := Egress{Stopped: s.providers.Stopped(), Providers: []ProviderStatus{}}
	for _, p := range s.providers.Providers() {
		egress.Providers = append(egress.Providers, ProviderStatus{p, s.clientsReaching(p.Name)})
	}
	return egress, nil
}

// Provider returns the named provider.
func (s *Service) Provider(who Principal, name string) (provider.Provider, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return provider.Provider{}, err
	}
	return s.providers.Provider(name)
}

func (s *Service) clientsReaching(name string) []string {
	clients := []string{}
	for _, client := range s.directory.Clients() {
		if slices.Contains(client.Providers, name) {
			clients = append(clients, client.Name)
		}
	}
	return clients
}

// AddProvider registers a provider, which no client may reach yet.
func (s *Service) AddProvider(who Principal, settings provider.New) (provider.Provider, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return provider.Provider{}, err
	}
	p, err := s.providers.Add(settings)
	if err != nil {
		return p, err
	}
	return p, s.directory.Record(access.Event{Actor: who.name, Action: "provider.add", Target: p.Name, Detail: describeProvider(p)})
}

// UpdateProvider applies a change, which the next request sees.
func (s *Service) UpdateProvider(who Principal, name string, change provider.Change) (provider.Provider, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return provider.Provider{}, err
	}
	before, err := s.providers.Provider(name)
	if err != nil {
		return before, err
	}
	after, err := s.providers.Update(name, change)
	if err != nil {
		return after, err
	}
	to := describeProvider(after)
	if change.Key != nil {
		to += ", key replaced"
	}
	return after, s.audit(who, "provider.update", after.Name, describeProvider(before), to)
}

func describeProvider(p provider.Provider) string {
	return fmt.Sprintf("%s at %s, models: %s", p.Kind, p.BaseURL, cmp.Or(strings.Join(p.Models, ", "), "any"))
}

// RemoveProvider forgets a provider and its key. It takes the clients' grants
// first, so that a later provider of that name can inherit none.
func (s *Service) RemoveProvider(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	s.granting.Lock()
	defer s.granting.Unlock()
	p, err := s.providers.Provider(name)
	if err != nil {
		return err
	}
	for _, client := range s.clientsReaching(p.Name) {
		_, err := s.directory.UpdateClient(who.name, client, 0, func(settings *access.ClientSettings) {
			settings.Providers = without(settings.Providers, []string{p.Name})
		})
		if err != nil {
			return err
		}
	}
	if err := s.providers.Remove(p.Name); err != nil {
		return err
	}
	return s.directory.Record(access.Event{Actor: who.name, Action: "provider.remove", Target: p.Name, Detail: describeProvider(p)})
}

// SetReach lets a client reach a provider, or no longer, and leaves its other grants alone.
func (s *Service) SetReach(who Principal, name, client string, allowed bool) (access.Client, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Client{}, err
	}
	s.granting.Lock()
	defer s.granting.Unlock()
	p, err := s.providers.Provider(name)
	if err != nil {
		return access.Client{}, err
	}
	return s.directory.UpdateClient(who.name, client, 0, func(settings *access.ClientSettings) {
		if settings.Providers = without(settings.Providers, []string{p.Name}); allowed {
			settings.Providers = append(settings.Providers, p.Name)
		}
	})
}

// StopEgress sets the switch that stops all requests to providers.
func (s *Service) StopEgress(who Principal, stopped bool) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	if err := s.providers.SetStopped(stopped); err != nil {
		return err
	}
	action := "egress.resume"
	if stopped {
		action = "egress.stop"
	}
	return s.directory.Record(access.Event{Actor: who.name, Action: action, Target: "all providers"})
}

// spellProvidersLocked checks the names in a client's grants, and spells them as they are stored.
func (s *Service) spellProvidersLocked(names []string) error {
	for i, name := range names {
		p, err := s.providers.Provider(name)
		if err != nil {
			return problem.Invalid("providers", "%v", err)
		}
		names[i] = p.Name
	}
	return nil
}

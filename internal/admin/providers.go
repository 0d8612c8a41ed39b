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
func (s *Service) Egress() Egress {
	egress := Egress{Stopped: s.Providers.Stopped(), Providers: []ProviderStatus{}}
	for _, p := range s.Providers.Providers() {
		egress.Providers = append(egress.Providers, ProviderStatus{p, s.clientsReaching(p.Name)})
	}
	return egress
}

func (s *Service) clientsReaching(name string) []string {
	clients := []string{}
	for _, client := range s.Directory.Clients() {
		if slices.Contains(client.Providers, name) {
			clients = append(clients, client.Name)
		}
	}
	return clients
}

// AddProvider registers a provider, which no client may reach yet.
func (s *Service) AddProvider(by string, settings provider.New) (provider.Provider, error) {
	p, err := s.Providers.Add(settings)
	if err != nil {
		return p, err
	}
	return p, s.Directory.Record(access.Event{Actor: by, Action: "provider.add", Target: p.Name, Detail: describeProvider(p)})
}

// UpdateProvider applies a change, which the next request sees.
func (s *Service) UpdateProvider(by, name string, change provider.Change) (provider.Provider, error) {
	before, err := s.Providers.Provider(name)
	if err != nil {
		return before, err
	}
	after, err := s.Providers.Update(name, change)
	if err != nil {
		return after, err
	}
	to := describeProvider(after)
	if change.Key != nil {
		to += ", key replaced"
	}
	return after, s.audit(by, "provider.update", after.Name, describeProvider(before), to)
}

func describeProvider(p provider.Provider) string {
	return fmt.Sprintf("%s at %s, models: %s", p.Kind, p.BaseURL, cmp.Or(strings.Join(p.Models, ", "), "any"))
}

// RemoveProvider forgets a provider and its key. It takes the clients' grants
// first, so that a later provider of that name can inherit none.
func (s *Service) RemoveProvider(by, name string) error {
	s.granting.Lock()
	defer s.granting.Unlock()
	p, err := s.Providers.Provider(name)
	if err != nil {
		return err
	}
	for _, client := range s.clientsReaching(p.Name) {
		_, err := s.Directory.UpdateClient(by, client, 0, func(settings *access.ClientSettings) {
			settings.Providers = without(settings.Providers, []string{p.Name})
		})
		if err != nil {
			return err
		}
	}
	if err := s.Providers.Remove(p.Name); err != nil {
		return err
	}
	return s.Directory.Record(access.Event{Actor: by, Action: "provider.remove", Target: p.Name, Detail: describeProvider(p)})
}

// SetReach lets a client reach a provider, or no longer, and leaves its other grants alone.
func (s *Service) SetReach(by, name, client string, allowed bool) (access.Client, error) {
	s.granting.Lock()
	defer s.granting.Unlock()
	p, err := s.Providers.Provider(name)
	if err != nil {
		return access.Client{}, err
	}
	return s.Directory.UpdateClient(by, client, 0, func(settings *access.ClientSettings) {
		if settings.Providers = without(settings.Providers, []string{p.Name}); allowed {
			settings.Providers = append(settings.Providers, p.Name)
		}
	})
}

// StopEgress sets the switch that stops all requests to providers.
func (s *Service) StopEgress(by string, stopped bool) error {
	if err := s.Providers.SetStopped(stopped); err != nil {
		return err
	}
	action := "egress.resume"
	if stopped {
		action = "egress.stop"
	}
	return s.Directory.Record(access.Event{Actor: by, Action: action, Target: "all providers"})
}

// spellProvidersLocked checks the names in a client's grants, and spells them as they are stored.
func (s *Service) spellProvidersLocked(names []string) error {
	for i, name := range names {
		p, err := s.Providers.Provider(name)
		if err != nil {
			return problem.Invalid("providers", "%v", err)
		}
		names[i] = p.Name
	}
	return nil
}

package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/provider"
	"launchpad/internal/store/setting"
)

// Egress is the providers, and the switch that stops all requests to them.
type Egress struct {
	Stopped         bool             `json:"stopped" doc:"Whether nothing may be sent to any provider."`
	Providers       []ProviderStatus `json:"providers"`
	StoppedRevision setting.Revision `json:"stopped_revision" doc:"Changes whenever stopped does."`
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
	egress := Egress{StoppedRevision: s.providers.StoppedRevision(), Stopped: s.providers.Stopped(), Providers: []ProviderStatus{}}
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
		if s.directory.Allowed(client.ClientSettings).MayReach(name) {
			clients = append(clients, client.Name)
		}
	}
	return clients
}

// AddProvider registers a provider, which no client may reach yet.
func (s *Service) AddProvider(who Principal, typed provider.New) (provider.Provider, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return provider.Provider{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		added, err := s.providers.Add(change, typed)
		if err != nil {
			return err
		}
		change.Log("provider.add", added.Name, describeProvider(added))
		return nil
	})
	if err != nil {
		return provider.Provider{}, err
	}
	return s.providers.Provider(typed.Name)
}

// UpdateProvider applies an edit, which the next request sees.
func (s *Service) UpdateProvider(who Principal, seen setting.Revision, name string, edit provider.Change) (provider.Provider, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return provider.Provider{}, err
	}
	err := s.apply(who, func(change *setting.Change) error {
		before, err := s.providers.Provider(name)
		if err != nil {
			return err
		}
		after, err := s.providers.Update(change, seen, name, edit)
		if err != nil {
			return err
		}
		change.Log("provider.update", after.Name, describeProviderChange(before, after, edit.Key != nil))
		return nil
	})
	if err != nil {
		return provider.Provider{}, err
	}
	return s.providers.Provider(name)
}

func providerFacts(p provider.Provider) []string {
	facts := []string{fmt.Sprintf("%s at %s", p.Kind, p.BaseURL), "models: " + cmp.Or(strings.Join(p.Models, ", "), "any")}
	if p.Kind == provider.SearXNG {
		facts = facts[:1] // It has no models.
	}
	if p.SearchPrice != nil {
		facts = append(facts, "$"+p.SearchPrice.String()+" a search")
	}
	if p.AllowHTTP {
		facts = append(facts, "plain HTTP allowed")
	}
	return facts
}

func describeProvider(p provider.Provider) string { return strings.Join(providerFacts(p), ", ") }

func describeProviderChange(before, after provider.Provider, keyGiven bool) string {
	var parts []string
	if was, is := providerFacts(before), providerFacts(after); !slices.Equal(was, is) {
		parts = append(parts, difference(was, is, ", "))
	}
	if keyGiven && after.HasKey {
		parts = append(parts, "key replaced")
	} else if before.HasKey && !after.HasKey {
		parts = append(parts, "key removed")
	}
	return cmp.Or(strings.Join(parts, ", "), "the same settings")
}

// RemoveProvider forgets a provider and its key. It takes the grants of
// clients and policies too, so that a later provider of that name can inherit none.
func (s *Service) RemoveProvider(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		p, err := s.providers.Provider(name)
		if err != nil {
			return err
		}
		for _, client := range s.directory.Clients() {
			if !slices.Contains(client.Providers, p.Name) {
				continue
			}
			if _, err := s.setReach(change, setting.Any, p.Name, client.Name, false); err != nil {
				return err
			}
		}
		if err := s.dropProviderFromPolicies(change, p.Name); err != nil {
			return err
		}
		change.Log("provider.remove", p.Name, describeProvider(p))
		return s.providers.Remove(change, seen, p.Name)
	})
}

// SetReach lets a client reach a provider, or no longer, and leaves its other grants alone. seen is the client's revision.
func (s *Service) SetReach(who Principal, seen setting.Revision, name, client string, allowed bool) (access.Client, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Client{}, err
	}
	var updated access.Client
	err := s.apply(who, func(change *setting.Change) error {
		p, err := s.providers.Provider(name)
		if err != nil {
			return err
		}
		if !allowed {
			if err := s.checkNoPolicyAllows(client, p.Name); err != nil {
				return err
			}
		}
		updated, err = s.setReach(change, seen, p.Name, client, allowed)
		return err
	})
	return updated, err
}

func (s *Service) setReach(change *setting.Change, seen setting.Revision, name, client string, allowed bool) (access.Client, error) {
	return s.directory.UpdateClient(change, seen, client, func(settings *access.ClientSettings) {
		settings.Providers = without(settings.Providers, []string{name})
		if allowed {
			settings.Providers = append(settings.Providers, name)
		}
	})
}

// StopEgress sets the switch that stops all requests to providers.
func (s *Service) StopEgress(who Principal, seen setting.Revision, stopped bool) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	action := "egress.resume"
	if stopped {
		action = "egress.stop"
	}
	return s.apply(who, func(change *setting.Change) error {
		change.Log(action, "all providers", "")
		return s.providers.SetStopped(change, seen, stopped)
	})
}

// spellProviders checks the names in a client's grants, and spells them as they are stored.
// Call it within the Change that makes the grants, so that no provider is removed in between.
func (s *Service) spellProviders(names []string) error {
	for i, name := range names {
		p, err := s.providers.Provider(name)
		if err != nil {
			return problem.Invalid("providers", "%v", err)
		}
		names[i] = p.Name
	}
	return nil
}

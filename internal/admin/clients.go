package admin

import (
	"launchpad/internal/access"
	"launchpad/quota"
)

// Clients lists the clients by name.
func (s *Service) Clients(who Principal) ([]access.Client, error) {
	return visible(who, s.directory.Clients(), func(client access.Client) string { return client.Team })
}

// Client returns the named client.
func (s *Service) Client(who Principal, name string) (access.Client, error) {
	if err := who.may(View, s.teamOfClient(name)); err != nil {
		return access.Client{}, err
	}
	return s.directory.Client(name)
}

// CreateClient adds a client under the default policy. An empty list of models, unlike none, allows all.
func (s *Service) CreateClient(who Principal, name string, settings access.ClientSettings) (access.Client, error) {
	if err := who.may(Change, settings.Team); err != nil {
		return access.Client{}, err
	}
	if len(settings.Providers) > 0 {
		if err := who.may(Change, wholeAppliance); err != nil {
			return access.Client{}, err
		}
	}
	if err := s.checkModels("models", settings.Models...); err != nil {
		return access.Client{}, err
	}
	s.granting.Lock()
	defer s.granting.Unlock()
	if err := s.spellProvidersLocked(settings.Providers); err != nil {
		return access.Client{}, err
	}
	policy := s.enforcer.Policy()
	if settings.Models == nil {
		settings.Models = policy.Models
	}
	client, err := s.directory.CreateLimitedClient(who.name, name, settings, s.enforcer, policy.Limits, s.now())
	if err != nil {
		return client, err
	}
	owner := quota.Owner{Scope: quota.Client, Name: client.Name}
	return client, s.auditChange(who, "limits.update", owner.String(), nil, s.describe(policy.Limits))
}

// ClientChange changes those of a client's settings that it has.
type ClientChange struct {
	Team      *string   `json:"team,omitempty" doc:"Empty takes the client out of its team."`
	Models    *[]string `json:"models,omitempty" doc:"Empty allows all."`
	Providers *[]string `json:"providers,omitempty" doc:"Empty denies all."`
	Weight    *int      `json:"weight,omitempty"`
	Optimize  *bool     `json:"optimize_prompts,omitempty"`
	Suspended *bool     `json:"suspended,omitempty"`
	Revision  int       `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the client's revision."`
}

// UpdateClient applies a change, which the client's next request sees.
func (s *Service) UpdateClient(who Principal, name string, change ClientChange) (access.Client, error) {
	if err := who.may(Change, s.teamOfClient(name)); err != nil {
		return access.Client{}, err
	}
	client, err := s.directory.Client(name)
	if err != nil {
		return client, err
	}
	if change.Models != nil {
		if err := s.checkModels("models", without(*change.Models, client.Models)...); err != nil {
			return client, err
		}
	}
	if change.Team != nil {
		if err := who.may(Change, *change.Team); err != nil {
			return access.Client{}, err
		}
	}
	if change.Providers != nil {
		if err := who.may(Change, wholeAppliance); err != nil {
			return access.Client{}, err
		}
		s.granting.Lock()
		defer s.granting.Unlock()
		if err := s.spellProvidersLocked(*change.Providers); err != nil {
			return client, err
		}
	}
	return s.directory.UpdateClient(who.name, name, change.Revision, func(settings *access.ClientSettings) {
		assign(&settings.Team, change.Team)
		assign(&settings.Models, change.Models)
		assign(&settings.Providers, change.Providers)
		assign(&settings.Weight, change.Weight)
		assign(&settings.Optimize, change.Optimize)
		assign(&settings.Suspended, change.Suspended)
	})
}

func assign[T any](to, from *T) {
	if from != nil {
		*to = *from
	}
}

// DeleteClient removes a client with its keys, limits and tier map. Its usage stays.
func (s *Service) DeleteClient(who Principal, name string) error {
	if err := who.may(Change, s.teamOfClient(name)); err != nil {
		return err
	}
	owner, err := s.owner(quota.Client, name)
	if err != nil {
		return err
	}
	if err := s.directory.DeleteClient(who.name, name); err != nil {
		return err
	}
	if err := s.router.SetTiers(owner.Name, nil); err != nil {
		return err
	}
	owners := []quota.Owner{owner}
	for _, key := range s.directory.Keys(name) {
		owners = append(owners, quota.Owner{Scope: quota.Key, Name: key.ID})
	}
	return s.dropLimits(who, owners...)
}

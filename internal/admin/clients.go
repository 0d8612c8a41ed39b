package admin

import (
	"launchpad/internal/access"
	"launchpad/quota"
)

// CreateClient adds a client under the default policy. An empty list of models, unlike none, allows all.
func (s *Service) CreateClient(by, name string, settings access.ClientSettings) (access.Client, error) {
	if err := s.checkModels("models", settings.Models...); err != nil {
		return access.Client{}, err
	}
	s.granting.Lock()
	defer s.granting.Unlock()
	if err := s.spellProvidersLocked(settings.Providers); err != nil {
		return access.Client{}, err
	}
	policy := s.Enforcer.Policy()
	if settings.Models == nil {
		settings.Models = policy.Models
	}
	client, err := s.Directory.CreateClient(by, name, settings)
	if err != nil || len(policy.Limits) == 0 {
		return client, err
	}
	return client, s.editLimits(by, quota.Owner{Scope: quota.Client, Name: client.Name}, func([]quota.Limit) ([]quota.Limit, error) { return policy.Limits, nil })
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
func (s *Service) UpdateClient(by, name string, change ClientChange) (access.Client, error) {
	client, err := s.Directory.Client(name)
	if err != nil {
		return client, err
	}
	if change.Models != nil {
		if err := s.checkModels("models", without(*change.Models, client.Models)...); err != nil {
			return client, err
		}
	}
	if change.Providers != nil {
		s.granting.Lock()
		defer s.granting.Unlock()
		if err := s.spellProvidersLocked(*change.Providers); err != nil {
			return client, err
		}
	}
	return s.Directory.UpdateClient(by, name, change.Revision, func(settings *access.ClientSettings) {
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
func (s *Service) DeleteClient(by, name string) error {
	owner, err := s.Owner(quota.Client, name)
	if err != nil {
		return err
	}
	if err := s.Directory.DeleteClient(by, name); err != nil {
		return err
	}
	if err := s.Router.SetTiers(owner.Name, nil); err != nil {
		return err
	}
	owners := []quota.Owner{owner}
	for _, key := range s.Directory.Keys(name) {
		owners = append(owners, quota.Owner{Scope: quota.Key, Name: key.ID})
	}
	return s.dropLimits(by, owners...)
}

// DeleteTeam removes a team that has no clients, and its limits.
func (s *Service) DeleteTeam(by, name string) error {
	owner, err := s.Owner(quota.Team, name)
	if err != nil {
		return err
	}
	if err := s.Directory.DeleteTeam(by, name); err != nil {
		return err
	}
	return s.dropLimits(by, owner)
}

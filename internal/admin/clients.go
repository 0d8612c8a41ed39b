package admin

import (
	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/store/setting"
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

// Allowed says what a client may use, by its own settings and its policies together.
func (s *Service) Allowed(who Principal, name string) (access.Allowed, error) {
	client, err := s.Client(who, name)
	if err != nil {
		return access.Allowed{}, err
	}
	return s.directory.Allowed(client.ClientSettings), nil
}

// CreateClient adds a client under the default policy. An empty list of models, unlike none, allows all.
func (s *Service) CreateClient(who Principal, name string, settings access.ClientSettings) (access.Client, error) {
	if err := who.may(Change, settings.Team); err != nil {
		return access.Client{}, err
	}
	if err := checkReachBeyondTeam(who, access.ClientSettings{}, settings); err != nil {
		return access.Client{}, err
	}
	if err := s.checkModels("models", settings.Models...); err != nil {
		return access.Client{}, err
	}
	var client access.Client
	err := s.apply(who, func(change *setting.Change) (err error) {
		if err := s.checkNameIsFree(who, name); err != nil {
			return err
		}
		client, err = s.createClient(change, name, settings)
		if err == nil && who.IsLead() {
			s.directory.NoteMadeByLead(change, client)
		}
		return err
	})
	return client, err
}

// createClient has change add a client, with a copy of the default policy.
func (s *Service) createClient(change *setting.Change, name string, settings access.ClientSettings) (access.Client, error) {
	if err := s.spellProviders(settings.Providers); err != nil {
		return access.Client{}, err
	}
	defaults := s.enforcer.Policy()
	if settings.Models == nil {
		settings.Models = defaults.Models
	}
	client, err := s.directory.CreateClient(change, name, settings)
	if err != nil || len(defaults.Limits) == 0 {
		return client, err
	}
	return client, s.replaceLimits(change, setting.Any, quota.Owner{Scope: quota.Client, Name: client.Name}, defaults.Limits)
}

// ClientChange changes those of a client's settings that it has.
type ClientChange struct {
	Team            *string   `json:"team,omitempty" doc:"Empty takes the client out of its team."`
	Models          *[]string `json:"models,omitempty" doc:"Empty allows all that its policy does."`
	Providers       *[]string `json:"providers,omitempty" doc:"Empty leaves it those of its policies."`
	Weight          *int      `json:"weight,omitempty"`
	Optimize        *bool     `json:"optimize_prompts,omitempty"`
	Suspended       *bool     `json:"suspended,omitempty"`
	SuspendedReason *string   `json:"suspended_reason,omitempty" doc:"Shown at /me while the client is suspended."`
	Revision        int       `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the client's revision."`
}

// UpdateClient applies an edit, which the client's next request sees.
func (s *Service) UpdateClient(who Principal, seen setting.Revision, name string, edit ClientChange) (access.Client, error) {
	if err := who.may(Change, s.teamOfClient(name)); err != nil {
		return access.Client{}, err
	}
	if edit.Team != nil {
		if err := who.may(Change, *edit.Team); err != nil {
			return access.Client{}, err
		}
	}
	var client access.Client
	err := s.apply(who, func(change *setting.Change) (err error) {
		if err := s.checkClientChange(who, name, edit); err != nil {
			return err
		}
		client, err = s.directory.UpdateClient(change, seen, name, edit.applyTo)
		return err
	})
	return client, err
}

// checkClientChange lets a client keep a model that is no longer served.
func (s *Service) checkClientChange(who Principal, name string, edit ClientChange) error {
	client, err := s.directory.Client(name)
	if err != nil {
		return err
	}
	after := client.ClientSettings
	edit.applyTo(&after)
	if err := checkReachBeyondTeam(who, client.ClientSettings, after); err != nil {
		return err
	}
	if owner, _ := s.directory.OwnerOf(client); owner.HasLeft() && !after.Suspended {
		if err := who.mayAsAdministrator("resume the client of someone who has left"); err != nil {
			return err
		}
	}
	if edit.Models != nil {
		if err := s.checkModels("models", without(*edit.Models, client.Models)...); err != nil {
			return err
		}
	}
	if edit.Providers != nil {
		return s.spellProviders(*edit.Providers)
	}
	return nil
}

func (c ClientChange) applyTo(settings *access.ClientSettings) {
	assign(&settings.Team, c.Team)
	assign(&settings.Models, c.Models)
	assign(&settings.Providers, c.Providers)
	assign(&settings.Weight, c.Weight)
	assign(&settings.Optimize, c.Optimize)
	assign(&settings.Suspended, c.Suspended)
	assign(&settings.SuspendedReason, c.SuspendedReason)
}

func assign[T any](to, from *T) {
	if from != nil {
		*to = *from
	}
}

// DeleteClient removes a client with its keys, limits and tier map. Its usage stays.
func (s *Service) DeleteClient(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, s.teamOfClient(name)); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error { return s.deleteClient(change, seen, name) })
}

func (s *Service) deleteClient(change *setting.Change, seen setting.Revision, name string) error {
	owner, err := s.owner(quota.Client, name)
	if err != nil {
		return err
	}
	if err := s.directory.DeleteClient(change, seen, name); err != nil {
		return err
	}
	if _, err := s.router.SetTiers(change, setting.Any, owner, nil); err != nil {
		return err
	}
	// A later client of the same name must not inherit a capture.
	_, err = s.captures.Stop(change, func(w capture.Window) bool { return w.Client == owner.Name }, s.now())
	if err != nil && !problem.Is(err, problem.KindNotFound) {
		return err
	}
	for _, key := range s.directory.Keys(name) {
		if err := s.replaceLimits(change, setting.Any, quota.Owner{Scope: quota.Key, Name: key.ID}, nil); err != nil {
			return err
		}
	}
	return s.replaceLimits(change, setting.Any, owner, nil)
}

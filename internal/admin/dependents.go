package admin

import (
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/route"
	"launchpad/quota"
)

// RemovableKind is a kind of thing that other settings can name.
type RemovableKind string

// The kinds.
const (
	HostedModel   RemovableKind = "model"
	NamedTeam     RemovableKind = "team"
	NamedAlias    RemovableKind = "alias"
	NamedProvider RemovableKind = "provider"
)

// Removal is something that an administrator is about to remove.
type Removal struct {
	Kind RemovableKind
	Name string
}

// Dependent is a setting that a removal would affect.
type Dependent struct {
	Subject string `json:"subject"`
	Effect  string `json:"effect" doc:"The rest of the sentence that the subject begins."`
}

// Sentence joins the dependent's subject and the effect on it.
func (d Dependent) Sentence() string { return d.Subject + " " + d.Effect + "." }

// Dependents lists all that a removal would affect. It changes nothing.
func (s *Service) Dependents(who Principal, removal Removal) ([]Dependent, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	if removal.Kind == NamedTeam {
		return s.teamDependents(removal.Name)
	}
	removal, err := s.spellRemoval(removal)
	if err != nil {
		return nil, err
	}
	dependents := append([]Dependent{}, s.dependentRoutes(removal)...)
	if removal.Kind == NamedAlias {
		return dependents, nil
	}
	return slices.Concat(dependents, s.dependentPolicies(removal), s.dependentClients(removal), s.dependentLimits(removal), s.dependentSettings(removal)), nil
}

// spellRemoval refuses what does not exist, and spells the rest as it is stored.
func (s *Service) spellRemoval(removal Removal) (Removal, error) {
	switch removal.Kind {
	case NamedProvider:
		p, err := s.providers.Provider(removal.Name)
		return Removal{NamedProvider, p.Name}, err
	case NamedAlias:
		if !s.router.Alias(removal.Name).Stored() {
			return removal, problem.NotFound("there is no alias named %q", removal.Name)
		}
		return removal, nil
	}
	_, err := s.registry.Model(removal.Name)
	return removal, err
}

// takes reports whether the removal takes away a model's name.
func (r Removal) takes(model string) bool {
	if r.Kind == NamedProvider {
		providerName, _, hasSlash := strings.Cut(model, "/")
		return hasSlash && strings.EqualFold(providerName, r.Name)
	}
	return r.Kind == HostedModel && model == r.Name
}

// remains reports whether a model would exist after a removal.
func (s *Service) remains(model string, removal Removal) bool {
	_, exists := s.router.Target(model)
	return exists && !removal.takes(model)
}

// remaining returns those of some models that would exist after a removal.
func (s *Service) remaining(models []string, removal Removal) []string {
	return slices.DeleteFunc(slices.Clone(models), func(model string) bool { return !s.remains(model, removal) })
}

// behind returns the models that a name in a tier map stands for.
func (s *Service) behind(name string) (models []string) {
	if alias := s.router.Alias(name); alias.Stored() {
		return alias.Value.Models
	}
	if auto := s.router.Auto(); name == route.AutoName && auto.Modes.Routing == route.On {
		for _, rating := range auto.Ratings {
			models = append(models, rating.Model)
		}
		return models
	}
	return []string{name}
}

func (s *Service) dependentRoutes(removal Removal) (dependents []Dependent) {
	for _, r := range s.router.Routes() {
		models := r.Models
		isTierMapRule := r.Kind == route.TierMapRoute
		namesRemovedAlias := isTierMapRule && removal.Kind == NamedAlias && models[0] == removal.Name
		if isTierMapRule && !namesRemovedAlias {
			models = s.behind(models[0])
		}
		if !namesRemovedAlias && !slices.ContainsFunc(models, removal.takes) {
			continue
		}
		effect := "would lead to no model, so its requests would be refused"
		switch left := s.remaining(models, removal); {
		case r.Kind == route.RatingRoute:
			effect = "would be for a model that “auto” can no longer choose"
		case r.Kind == route.ClassifierRoute:
			effect = "would have no model, so the default tier would apply"
		case isTierMapRule && r.Inactive:
			effect = "names it, but " + r.Problem
		case len(left) > 0:
			effect = "would lead only to " + strings.Join(left, ", ")
		}
		dependents = append(dependents, Dependent{r.Title(), effect})
	}
	return dependents
}

func (s *Service) dependentPolicies(removal Removal) (dependents []Dependent) {
	for _, owner := range s.policyOwners() {
		policy := s.directory.Policy(owner.Name).Value
		subject := fmt.Sprintf("The clients under the policy of %s", owner)
		if slices.ContainsFunc(policy.Models, removal.takes) {
			dependents = append(dependents, Dependent{subject, s.leftToUse(policy.Models, removal)})
		} else if removal.Kind == NamedProvider && slices.Contains(policy.Providers, removal.Name) {
			dependents = append(dependents, Dependent{subject, "would lose their access to " + removal.Name})
		}
	}
	return dependents
}

func (s *Service) dependentClients(removal Removal) (dependents []Dependent) {
	for _, client := range s.directory.Clients() {
		subject := "The client " + client.Name
		if slices.ContainsFunc(client.Models, removal.takes) {
			dependents = append(dependents, Dependent{subject, s.leftToUse(client.Models, removal)})
		} else if removal.Kind == NamedProvider && slices.Contains(client.Providers, removal.Name) {
			dependents = append(dependents, Dependent{subject, "would lose its access to " + removal.Name})
		}
	}
	return dependents
}

// leftToUse says what a removal leaves to someone who is restricted to some models.
func (s *Service) leftToUse(allowed []string, removal Removal) string {
	if left := s.remaining(allowed, removal); len(left) > 0 {
		return "could then use only " + strings.Join(left, ", ")
	}
	return "could then use no model at all"
}

func (s *Service) dependentLimits(removal Removal) (dependents []Dependent) {
	const effect = "would bind no request"
	isOnIt := func(limit quota.Limit) bool {
		if name, isProvider := limit.Target.Provider(); isProvider {
			return removal == Removal{NamedProvider, name}
		}
		model, isModel := limit.Target.Model()
		return isModel && removal.takes(model)
	}
	for _, owner := range s.enforcer.Owners() {
		if slices.ContainsFunc(quota.OwnLimits(s.enforcer.Limits(owner)), isOnIt) {
			dependents = append(dependents, Dependent{fmt.Sprintf("A limit of %s", owner), effect})
		}
	}
	for _, owner := range s.policyOwners() {
		if slices.ContainsFunc(s.directory.Policy(owner.Name).Value.Limits, isOnIt) {
			dependents = append(dependents, Dependent{fmt.Sprintf("A limit in the policy of %s", owner), effect})
		}
	}
	if slices.ContainsFunc(s.enforcer.Policy().Limits, isOnIt) {
		dependents = append(dependents, Dependent{"A default limit for new clients", effect})
	}
	return dependents
}

func (s *Service) dependentSettings(removal Removal) (dependents []Dependent) {
	if removal.takes(s.defaultModel()) {
		effect := "would be another of the hosted models"
		if len(s.models()) <= 1 {
			effect = "would be gone, so requests for Claude’s names would be refused"
		}
		dependents = append(dependents, Dependent{"The default model", effect})
	}
	if removal.takes(s.router.VisionModel().Value.Model) {
		dependents = append(dependents, Dependent{"The vision model", "would be gone, so images would be left out for models that cannot see"})
	}
	if allowed := s.enforcer.Policy().Models; slices.ContainsFunc(allowed, removal.takes) {
		dependents = append(dependents, Dependent{"Each new client", s.leftToUse(allowed, removal)})
	}
	if baselines := s.book.Baselines(); removal.takes(baselines.Comparison) || removal.takes(baselines.Reference) {
		dependents = append(dependents, Dependent{"Savings", "are measured against a model that would be gone"})
	}
	return dependents
}

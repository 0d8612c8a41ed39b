package admin

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/admin/manifest"
	"launchpad/internal/base/problem"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// This file has the steps of an application that say who may use what.

func (a *application) putBoxPolicy() error {
	if a.file.Policy == nil {
		return nil
	}
	return at("policy", a.putPolicy(route.WholeBox, *a.file.Policy))
}

func (a *application) putPolicy(owner quota.Owner, typed manifest.Policy) error {
	limits, err := limitsFromFile(typed.Limits, a.service.directory.Policy(owner.Name).Value.Limits)
	if err != nil {
		return err
	}
	policy := access.Policy{Models: mapNames(typed.Models, strings.TrimSpace), Providers: mapNames(typed.Providers, provider.Fold), Limits: limits}
	return a.service.replacePolicy(a.change, setting.Any, owner, policy)
}

func (a *application) putDefaultPolicy() error {
	typed := a.file.DefaultPolicy
	if typed == nil {
		return nil
	}
	return at("default_policy", a.service.replaceDefaults(a.change, setting.Any, func(policy *quota.Policy) (err error) {
		policy.Models = mapNames(typed.Models, strings.TrimSpace)
		policy.Limits, err = limitsFromFile(typed.Limits, policy.Limits)
		return err
	}))
}

func (a *application) putOtherLimits() error {
	for _, gone := range a.removed.Limits {
		if err := a.putLimits(quota.Owner{Scope: quota.Scope(gone.Scope), Name: gone.Name}, nil); err != nil {
			return err
		}
	}
	for _, entry := range a.file.Limits {
		if err := a.putOwnerLimits(entry); err != nil {
			return at(entry.Path(), err)
		}
	}
	return nil
}

func (a *application) putOwnerLimits(entry manifest.OwnerLimits) error {
	scope, err := quota.ParseScope(entry.Scope)
	if err != nil {
		return err
	}
	if !slices.Contains(scopesOfLimitsSection, scope) {
		return problem.Invalid("scope", "cannot be %s here: a team's or a client's limits go in its own entry, and keys are not in the file", scope)
	}
	owner, err := a.service.owner(scope, entry.Name)
	if err := cmp.Or(err, a.service.checkCanBind(owner)); err != nil {
		return err
	}
	return a.putLimits(owner, entry.Limits)
}

// putLimits replaces an owner's own limits. Their raises stay.
func (a *application) putLimits(owner quota.Owner, typed []quota.TypedLimit) error {
	inForce := a.service.enforcer.Limits(owner)
	own := quota.OwnLimits(inForce)
	limits, err := limitsFromFile(typed, own)
	if err != nil || slices.Equal(typedLimits(limits), typedLimits(own)) {
		return err
	}
	return a.service.replaceLimits(a.change, setting.Any, owner, keepRaises(inForce, limits))
}

// limitsFromFile parses limits whose targets have been checked. If they differ from stored only in their order, it returns stored.
func limitsFromFile(typed []quota.TypedLimit, stored []quota.Limit) ([]quota.Limit, error) {
	limits, err := parseEachLimit(typed, func(typed quota.TypedLimit) (quota.Limit, error) {
		limit, err := typed.Parse()
		if name, named := limit.Target.Provider(); named {
			limit.Target = quota.Target("provider:" + provider.Fold(name))
		}
		return limit, err
	})
	if err != nil {
		return nil, err
	}
	wanted := typedLimits(limits)
	isMissing := func(limit quota.Limit) bool { return !slices.Contains(wanted, limit.Typed()) }
	if len(limits) == len(stored) && !slices.ContainsFunc(stored, isMissing) {
		return stored, nil
	}
	return limits, nil
}

func mapNames(names []string, clean func(string) string) []string {
	cleaned := make([]string, len(names))
	for i, name := range names {
		cleaned[i] = clean(name)
	}
	return cleaned
}

func (a *application) putTeams() error {
	for _, team := range a.file.Teams {
		if err := a.putTeam(team); err != nil {
			return at(manifest.Path("teams", team.Name), err)
		}
	}
	return nil
}

func (a *application) putTeam(team manifest.Team) error {
	name, err := a.service.directory.PutTeam(a.change, team.Name, team.TeamSettings)
	if err != nil {
		return err
	}
	owner := quota.Owner{Scope: quota.Team, Name: name}
	if err := a.putLimits(owner, team.Limits); err != nil {
		return err
	}
	if err := a.putPolicy(owner, team.Policy); err != nil {
		return at("policy", err)
	}
	return at("tier_map", replaceTiers(a.router, a.change, setting.Any, owner, team.TierMap))
}

func (a *application) putClients() error {
	for _, gone := range a.removed.Clients {
		if err := a.service.deleteClient(a.change, setting.Any, gone.Name); err != nil {
			return err
		}
	}
	if len(a.removed.Clients) > 0 {
		a.note("Deleting a client revokes its keys for good.")
	}
	for _, client := range a.file.Clients {
		if err := a.putClient(client); err != nil {
			return at(manifest.Path("clients", client.Name), err)
		}
	}
	return nil
}

func (a *application) putClient(client manifest.Client) error {
	name, err := a.service.directory.PutClient(a.change, client.Name, func(settings *access.ClientSettings) {
		settings.Team = a.teams[access.Fold(client.Team)]
		settings.Models = mapNames(client.Models, strings.TrimSpace)
		settings.Providers = mapNames(client.Providers, provider.Fold)
		settings.Weight = client.Weight
		settings.Optimize = client.Optimize
		if client.Suspended != nil {
			settings.Suspended = *client.Suspended
			settings.SuspendedReason = client.SuspendedReason
		}
	})
	if err != nil {
		return err
	}
	owner := quota.Owner{Scope: quota.Client, Name: name}
	if err := a.putLimits(owner, client.Limits); err != nil {
		return err
	}
	return at("tier_map", replaceTiers(a.router, a.change, setting.Any, owner, client.TierMap))
}

// removeTeams comes last, so that the teams' clients have left them.
func (a *application) removeTeams() error {
	for _, gone := range a.removed.Teams {
		if err := a.service.directory.DeleteEmptiedTeam(a.change, gone.Name); err != nil {
			return err
		}
		if err := a.service.dropSettingsOfTeam(a.change, quota.Owner{Scope: quota.Team, Name: gone.Name}); err != nil {
			return err
		}
	}
	return nil
}

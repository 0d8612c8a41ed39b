package access

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/quota"
)

// carryPolicies takes from each policy the providers and the models that it has lost since. It adds none.
func (c *carrier) carryPolicies() error {
	if len(c.shared) == 0 {
		return nil // The replaced store is another box's.
	}
	owners := []quota.Owner{{Scope: quota.Appliance}}
	for _, team := range byName(c.restored.teams, func(r teamRecord) Team { return r.Team }) {
		owners = append(owners, quota.Owner{Scope: quota.Team, Name: team.Name})
	}
	for _, owner := range owners {
		if err := c.narrowPolicy(owner); err != nil {
			return err
		}
	}
	return nil
}

func (c *carrier) narrowPolicy(owner quota.Owner) error {
	wasEdited := len(c.since.about("policy.update", owner.String())) > 0 || len(c.since.about("team.delete", owner.Name)) > 0
	if !wasEdited {
		return nil
	}
	key := policyKey(owner.Name)
	before := c.restored.policies[key]
	latest := c.replaced.policies[key]
	policy := before.clean()
	policy.Providers = intersect(before.Providers, latest.Providers)
	policy.Models = narrowModels(before.Models, latest.Models)
	if slices.Equal(policy.Providers, before.Providers) && slices.Equal(policy.Models, before.Models) {
		return nil
	}
	if err := policySettings.Table.Put(c.tx, key, policy); err != nil {
		return err
	}
	return c.report("policy.update", owner.String(), "The policy of %s stays restricted (models: %s; providers: %s).",
		owner, cmp.Or(strings.Join(policy.Models, ", "), "no list"), cmp.Or(strings.Join(policy.Providers, ", "), "none"))
}

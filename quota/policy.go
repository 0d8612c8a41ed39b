package quota

import (
	"slices"
	"time"

	"launchpad/internal/store/setting"
)

// Policy is what holds for the whole appliance. The zero value enforces limits, and gives new clients none.
type Policy struct {
	// Unenforced lets every request through. Counting goes on.
	Unenforced bool `json:"unenforced"`
	// A new client starts with a copy of Limits, and is restricted to Models if there are any.
	Limits []Limit  `json:"limits"`
	Models []string `json:"models"`
}

var policyDefinition = setting.Definition[Policy]{Table: "quota_policy"}

const policyKey = "policy"

// Policy returns a copy of the policy.
func (e *Enforcer) Policy() Policy { return e.PolicySetting().Value }

// PolicySetting is Policy with its revision.
func (e *Enforcer) PolicySetting() setting.Current[Policy] {
	return setting.Convert(e.policy.Get(), Policy.clone)
}

func (p Policy) clone() Policy {
	p.Limits = append([]Limit{}, p.Limits...)
	p.Models = append([]string{}, p.Models...)
	return p
}

// SetPolicy replaces the policy.
func (e *Enforcer) SetPolicy(change *setting.Change, seen setting.Revision, policy Policy, now time.Time) error {
	if err := CheckLimits("a new client", policy.Limits, now); err != nil {
		return err
	}
	policy.Models = slices.Compact(slices.Sorted(slices.Values(policy.Models)))
	if len(policy.Limits) == 0 {
		policy.Limits = nil // This is how the default has it, so that the two compare equal.
	}
	if err := e.policy.Set(change, seen, policy); err != nil {
		return err
	}
	change.AfterCommit(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.unenforced = policy.Unenforced
		e.wakeLocked(e.tickLocked(now))
	})
	return nil
}

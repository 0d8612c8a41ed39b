package quota

import (
	"fmt"
	"slices"
	"time"

	"launchpad/internal/store"
)

// Policy is what holds for the whole appliance. The zero value enforces limits, and gives new clients none.
type Policy struct {
	// Unenforced lets every request through. Counting goes on.
	Unenforced bool `json:"unenforced"`
	// A new client starts with a copy of Limits, and is restricted to Models if there are any.
	Limits []Limit  `json:"limits"`
	Models []string `json:"models"`
}

const (
	policyTable store.Table[Policy] = "quota_policy"
	policyKey   string              = "policy"
)

// Policy returns the policy.
func (k *Enforcer) Policy() Policy {
	k.mu.Lock()
	defer k.mu.Unlock()
	return Policy{k.policy.Unenforced, append([]Limit{}, k.policy.Limits...), append([]string{}, k.policy.Models...)}
}

// EditPolicy changes the policy, with no other change in between.
func (k *Enforcer) EditPolicy(now time.Time, edit func(*Policy) error) error {
	k.editing.Lock()
	defer k.editing.Unlock()
	policy := k.Policy()
	if err := edit(&policy); err != nil {
		return err
	}
	if err := checkLimits("a new client", policy.Limits, now); err != nil {
		return err
	}
	policy.Models = slices.Compact(slices.Sorted(slices.Values(policy.Models)))
	if err := k.db.Update(func(tx *store.Tx) error { return policyTable.Put(tx, policyKey, policy) }); err != nil {
		return fmt.Errorf("save policy: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.policy = policy
	k.wakeLocked(k.tickLocked(now))
	return nil
}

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
func (e *Enforcer) Policy() Policy {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Policy{e.policy.Unenforced, append([]Limit{}, e.policy.Limits...), append([]string{}, e.policy.Models...)}
}

// EditPolicy changes the policy, with no other change in between.
func (e *Enforcer) EditPolicy(now time.Time, edit func(*Policy) error) error {
	e.editing.Lock()
	defer e.editing.Unlock()
	policy := e.Policy()
	if err := edit(&policy); err != nil {
		return err
	}
	if err := checkLimits("a new client", policy.Limits, now); err != nil {
		return err
	}
	policy.Models = slices.Compact(slices.Sorted(slices.Values(policy.Models)))
	if err := e.db.Update(func(tx *store.Tx) error { return policyTable.Put(tx, policyKey, policy) }); err != nil {
		return fmt.Errorf("save policy: %w", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.policy = policy
	e.wakeLocked(e.tickLocked(now))
	return nil
}

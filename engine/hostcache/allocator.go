package hostcache

import (
	"slices"
	"sync"
)

// Holder is the replica that a cache is granted to.
type Holder interface {
	// HasLoaded is called with the Allocator's mutex held.
	HasLoaded() bool
}

// Allocator knows the caches of the running engines. It is safe for concurrent use.
type Allocator struct {
	read func() Memory

	mu     sync.Mutex
	grants map[Holder]Grant
}

// NewAllocator returns an Allocator for the machine that read describes.
func NewAllocator(read func() Memory) *Allocator {
	return &Allocator{read: read, grants: map[Holder]Grant{}}
}

// Grant sizes the cache of an engine that is about to start, and sets it aside until Release.
func (a *Allocator) Grant(holder Holder, need Need) Grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.grants, holder)
	grant := a.budgetLocked(nil).Grant(need)
	a.grants[holder] = grant
	return grant
}

// Restore sets aside the cache of an engine that an earlier daemon started.
func (a *Allocator) Restore(holder Holder, grant Grant) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.grants[holder] = grant
}

// Release forgets the cache of an engine that has ended.
func (a *Allocator) Release(holder Holder) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.grants, holder)
}

// Budget returns what new engines could have once those in ending have stopped. It sets nothing aside.
func (a *Allocator) Budget(ending []Holder) *Budget {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.budgetLocked(ending)
}

// budgetLocked corrects a reading for memory that is granted but not yet taken, and for memory that is about to come back.
func (a *Allocator) budgetLocked(ending []Holder) *Budget {
	budget := &Budget{memory: a.read()}
	var pending []Grant
	for holder, grant := range a.grants {
		taken, toTake := grant.split(holder.HasLoaded())
		if slices.Contains(ending, holder) {
			budget.giveBack(taken)
		} else {
			pending = append(pending, toTake)
		}
	}
	for _, grant := range pending {
		budget.take(grant)
	}
	return budget
}

// split returns the part of a grant that a reading surely includes, and the part that it may not.
func (g Grant) split(loaded bool) (taken, toTake Grant) {
	switch {
	case !loaded:
		return Grant{}, g
	case g.Need.GrowsWithUse:
		return Grant{Need: g.Need}, Grant{Bytes: g.Bytes}
	}
	return g, Grant{}
}

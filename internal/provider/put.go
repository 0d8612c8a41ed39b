package provider

import (
	"encoding/json"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// Typed returns what would add the provider again, but for its key.
func (p Provider) Typed() (typed New, err error) {
	// The two types give each setting the same name.
	data, err := json.Marshal(p)
	if err != nil {
		return New{}, err
	}
	return typed, json.Unmarshal(data, &typed)
}

// Put adds a provider, or replaces all of its settings. It writes nothing if they are
// in force already. With keepKey, the stored key stays and typed.Key only names it in an error.
// It returns the provider as Add does, and whether it has another key than before.
func (r *Registry) Put(change *setting.Change, typed New, keepKey bool) (_ Provider, keyChanged bool, err error) {
	p, err := typed.provider()
	if err != nil {
		return Provider{}, false, err
	}
	old, missing := r.endpoint(p.Name)
	if missing != nil {
		old = &endpoint{}
	}
	key := typed.Key
	if keepKey {
		switch {
		case old.key == "":
			return Provider{}, false, problem.Invalid("key", "%s is not set, and the box has no key for this provider", typed.Key)
		case old.BaseURL != p.BaseURL:
			return Provider{}, false, problem.Invalid("key", "%s is not set, and a stored key is never sent to a new address", typed.Key)
		}
		key = old.key
	}
	e := &endpoint{record: record{Provider: p}, registry: r}
	if err := e.setKey(key); err != nil {
		return Provider{}, false, err
	}
	if missing == nil {
		e.Created = old.Created
	}
	keyChanged = e.key != old.key
	if !keyChanged && old.Problem == "" && old.BaseURL == e.BaseURL {
		// With the same sealed key, a provider that has not changed is not written.
		e.Sealed = old.Sealed
	}
	return e.Provider, keyChanged, r.save(change, setting.Any, e)
}

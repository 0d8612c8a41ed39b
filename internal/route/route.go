// Package route decides which model serves a request, and remembers where each conversation was last served.
package route

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/store"
)

// Router resolves the names that clients ask for.
type Router struct {
	fleet        *engine.Fleet
	defaultModel atomic.Pointer[string]

	db      *store.DB
	editing sync.Mutex
	tiers   atomic.Pointer[map[string][]Rule]
}

// Open returns a router over the fleet's models, with the stored tier maps.
func Open(db *store.DB, fleet *engine.Fleet) (*Router, error) {
	tiers, err := tierTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load tier maps: %w", err)
	}
	r := &Router{fleet: fleet, db: db}
	r.tiers.Store(&tiers)
	r.SetDefault("")
	return r, nil
}

func (r *Router) knows(name string) bool {
	_, ok := r.fleet.Model(name)
	return ok
}

// SetDefault names the model that serves Claude's names.
func (r *Router) SetDefault(model string) { r.defaultModel.Store(&model) }

// Default returns the default model's name.
func (r *Router) Default() string { return *r.defaultModel.Load() }

// Target is where a request goes.
type Target struct {
	Model    *engine.Model
	Thinking string // "on" or "off" to overrule the client
}

// Resolve finds what serves the name that a caller asked for. Its error is a *dialect.Error.
func (r *Router) Resolve(caller *access.Caller, name string) (Target, error) {
	model, ok := r.fleet.Model(name)
	var rule Rule
	if !ok {
		rule, _ = r.tier(caller.Client, name)
		model, ok = r.fleet.Model(rule.Model)
	}
	switch {
	case !ok:
		return Target{}, &dialect.Error{Status: http.StatusNotFound, Code: dialect.CodeModelNotFound,
			Message: fmt.Sprintf("there is no model %.100q here; %s", name, r.choices(caller))}
	case !caller.MayUse(model.Name()):
		return Target{}, &dialect.Error{Status: http.StatusForbidden,
			Message: fmt.Sprintf("client %q may not use model %q; %s", caller.Client, model.Name(), r.choices(caller))}
	}
	return Target{model, rule.Thinking}, nil
}

// Models returns the models that a caller may use, the default first.
func (r *Router) Models(caller *access.Caller) (models []*engine.Model) {
	for _, model := range r.fleet.Models() {
		switch {
		case !caller.MayUse(model.Name()):
		case model.Name() == r.Default():
			models = slices.Insert(models, 0, model)
		default:
			models = append(models, model)
		}
	}
	return models
}

func (r *Router) choices(caller *access.Caller) string {
	var names []string
	for _, model := range r.Models(caller) {
		names = append(names, model.Name())
	}
	if len(names) == 0 {
		return "this key can use no model yet"
	}
	return "this key can use " + strings.Join(names, ", ")
}

// Slots is how many requests the named model can be sent at once. It is never
// 0, so that those who wait for a model that is gone get to hear of it.
func (r *Router) Slots(name string) int {
	if model, ok := r.fleet.Model(name); ok {
		return max(model.Status().Concurrency, 1)
	}
	return 1
}

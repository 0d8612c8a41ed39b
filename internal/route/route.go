// Package route decides which model serves a request, and remembers where each conversation was last served.
package route

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
)

// Router resolves the names that clients ask for.
type Router struct {
	fleet        *engine.Fleet
	defaultModel atomic.Pointer[string]
}

// New returns a router over the fleet's models.
func New(fleet *engine.Fleet) *Router {
	r := &Router{fleet: fleet}
	r.SetDefault("")
	return r
}

// SetDefault names the model that serves Claude's names.
func (r *Router) SetDefault(model string) { r.defaultModel.Store(&model) }

// Default returns the default model's name.
func (r *Router) Default() string { return *r.defaultModel.Load() }

// Target is where a request goes.
type Target struct {
	Model *engine.Model
}

// Resolve finds what serves the name that a caller asked for. Its error is a *dialect.Error.
func (r *Router) Resolve(caller *access.Caller, name string) (Target, error) {
	model, ok := r.fleet.Model(name)
	if !ok && strings.HasPrefix(name, "claude-") {
		model, ok = r.fleet.Model(r.Default())
	}
	switch {
	case !ok:
		return Target{}, &dialect.Error{Status: http.StatusNotFound, Code: dialect.CodeModelNotFound,
			Message: fmt.Sprintf("there is no model %.100q here; %s", name, r.choices(caller))}
	case !caller.MayUse(model.Name()):
		return Target{}, &dialect.Error{Status: http.StatusForbidden,
			Message: fmt.Sprintf("client %q may not use model %q; %s", caller.Client, model.Name(), r.choices(caller))}
	}
	return Target{Model: model}, nil
}

// Models returns the models that a caller may use.
func (r *Router) Models(caller *access.Caller) (models []*engine.Model) {
	for _, model := range r.fleet.Models() {
		if caller.MayUse(model.Name()) {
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

package route

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// FallbackReason is a reason to go on to the next model.
type FallbackReason string

// The troubles.
const (
	Down  FallbackReason = "down"  // the model is not running, or failed the request
	Busy  FallbackReason = "busy"  // its queue is too long
	Spent FallbackReason = "limit" // a limit refuses the request there
)

// Troubles lists them all.
var Troubles = []FallbackReason{Down, Busy, Spent}

// The bounds of an alias. Waits are in seconds.
const (
	MaxAliasModels = 8
	DefaultWait    = 10
	maxWait        = 200
)

// Fallback says when a request leaves a model for the next.
type Fallback struct {
	When        []FallbackReason `json:"when" required:"false" doc:"Any of down, busy and limit. Left out, all three."`
	WaitSeconds int              `json:"wait_seconds" required:"false" doc:"How long a request waits in a queue, or for a load, before it goes on. Left out, 10."`
}

// On reports whether a trouble is a reason to fall back.
func (f Fallback) On(t FallbackReason) bool { return slices.Contains(f.When, t) }

// Wait is how long a request waits for a model when there is another to go to.
func (f Fallback) Wait() time.Duration { return time.Duration(f.WaitSeconds) * time.Second }

// Alias is a name for a model and its fallbacks.
type Alias struct {
	Name   string   `json:"name"`
	Models []string `json:"models" doc:"Hosted models, or a provider's as PROVIDER/ID, in the order in which to try them."`
	Fallback
}

const aliasTable store.Table[Alias] = "aliases"

var aliasName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,99}$`)

// Aliases lists the aliases by name.
func (r *Router) Aliases() []Alias {
	return slices.SortedFunc(maps.Values(r.aliases.All()), func(a, b Alias) int { return cmp.Compare(a.Name, b.Name) })
}

// Alias returns the named alias.
func (r *Router) Alias(name string) (Alias, bool) { return r.aliases.Get(name) }

// SetAlias makes or replaces an alias, and returns it as it is stored. It applies to the next request.
func (r *Router) SetAlias(typed Alias) (Alias, error) {
	a := Alias{Name: strings.TrimSpace(typed.Name), Fallback: Fallback{WaitSeconds: cmp.Or(typed.WaitSeconds, DefaultWait)}}
	switch {
	case !aliasName.MatchString(a.Name):
		return a, problem.Invalid("name", "must be up to 100 letters, digits and . _ : / @ + -")
	case len(typed.Models) == 0 || len(typed.Models) > MaxAliasModels:
		return a, problem.Invalid("models", "name from 1 to %d models", MaxAliasModels)
	case a.WaitSeconds < 0 || a.WaitSeconds > maxWait:
		return a, problem.Invalid("wait_seconds", "must be from 1 to %d", maxWait)
	}
	for _, name := range typed.Models {
		target, ok := r.Target(strings.TrimSpace(name))
		if !ok {
			return a, problem.Invalid("models", "there is no model named %q; a provider's model is PROVIDER/ID", name)
		} else if slices.Contains(a.Models, target.Name) {
			return a, problem.Invalid("models", "%s is named twice", target.Name)
		}
		a.Models = append(a.Models, target.Name)
	}
	if i := slices.IndexFunc(typed.When, func(t FallbackReason) bool { return !slices.Contains(Troubles, t) }); i >= 0 {
		return a, problem.Invalid("when", "%q is not one of down, busy, limit", typed.When[i])
	}
	a.When = slices.DeleteFunc(slices.Clone(Troubles), func(t FallbackReason) bool { return len(typed.When) > 0 && !typed.On(t) })
	return a, r.aliases.Put(a.Name, a)
}

// DeleteAlias removes an alias.
func (r *Router) DeleteAlias(name string) error {
	if _, ok := r.aliases.Get(name); !ok {
		return problem.NotFound("there is no alias named %q", name)
	}
	return r.aliases.Delete(name)
}

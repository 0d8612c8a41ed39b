package route

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// FallbackReason is a reason to go on to the next model.
type FallbackReason string

// These are the reasons.
const (
	// Down means that the model is not running, or failed the request.
	Down FallbackReason = "down"
	// Busy means that the model's queue is too long.
	Busy FallbackReason = "busy"
	// Spent means that a limit refuses the request on that model.
	Spent FallbackReason = "limit"
)

// FallbackReasons lists every reason.
var FallbackReasons = []FallbackReason{Down, Busy, Spent}

// These are the bounds of an alias. Waits are in seconds.
const (
	MaxAliasModels = 8
	DefaultWait    = 10
	MaxWait        = 200
)

// Fallback says when a request leaves a model for the next.
type Fallback struct {
	When        []FallbackReason `json:"when" required:"false" doc:"Any of down, busy and limit. Left out, all three."`
	WaitSeconds int              `json:"wait_seconds" required:"false" minimum:"1" doc:"How long a request waits in a queue, or for a load, before it goes on. Left out, 10."`
}

// On reports whether the request goes on to the next model for a reason.
func (f Fallback) On(reason FallbackReason) bool { return slices.Contains(f.When, reason) }

// Wait is how long a request waits for a model when there is another to go to.
func (f Fallback) Wait() time.Duration { return time.Duration(f.WaitSeconds) * time.Second }

// Alias is a name for a model and its fallbacks.
type Alias struct {
	Name   string   `json:"name"`
	Models []string `json:"models" doc:"Hosted models, or a provider's as PROVIDER/ID, in the order in which to try them."`
	Fallback
}

var aliasSettings = setting.Definition[Alias]{Table: "aliases"}

var aliasName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+-]{0,99}$`)

// Aliases lists the aliases by name.
func (r *Router) Aliases() []setting.Current[Alias] {
	aliases := slices.AppendSeq([]setting.Current[Alias]{}, maps.Values(r.aliases.All()))
	slices.SortFunc(aliases, func(a, b setting.Current[Alias]) int { return cmp.Compare(a.Value.Name, b.Value.Name) })
	return aliases
}

// Alias returns the named alias, which is not Stored if there is none.
func (r *Router) Alias(name string) setting.Current[Alias] { return r.aliases.Get(name) }

// SetAlias makes or replaces an alias, and returns it as it will be stored.
func (r *Router) SetAlias(change *setting.Change, seen setting.Revision, typed Alias) (Alias, error) {
	alias, err := r.cleanAlias(typed)
	if err != nil {
		return Alias{}, err
	}
	return alias, r.aliases.Set(change, seen, alias.Name, alias)
}

func (r *Router) cleanAlias(typed Alias) (Alias, error) {
	alias := Alias{Name: strings.TrimSpace(typed.Name), Fallback: Fallback{WaitSeconds: cmp.Or(typed.WaitSeconds, DefaultWait)}}
	switch {
	case !aliasName.MatchString(alias.Name):
		return Alias{}, problem.Invalid("name", "must be up to 100 letters, digits and . _ : / @ + -")
	case len(typed.Models) == 0 || len(typed.Models) > MaxAliasModels:
		return Alias{}, problem.Invalid("models", "name from 1 to %d models", MaxAliasModels)
	case alias.WaitSeconds < 0 || alias.WaitSeconds > MaxWait:
		return Alias{}, problem.Invalid("wait_seconds", "must be from 1 to %d", MaxWait)
	}
	for _, name := range typed.Models {
		name = strings.TrimSpace(name)
		// A model that has gone may stay, so that the rest of the alias can be edited.
		if !r.hasModel(name) && !slices.Contains(r.Alias(alias.Name).Value.Models, name) {
			return Alias{}, problem.Invalid("models", "there is no model named %q; a provider's model is PROVIDER/ID", name)
		}
		if slices.Contains(alias.Models, name) {
			return Alias{}, problem.Invalid("models", "%s is named twice", name)
		}
		alias.Models = append(alias.Models, name)
	}
	for _, reason := range typed.When {
		if !slices.Contains(FallbackReasons, reason) {
			return Alias{}, problem.Invalid("when", "%q is not one of down, busy, limit", reason)
		}
	}
	for _, reason := range FallbackReasons {
		if len(typed.When) == 0 || typed.On(reason) {
			alias.When = append(alias.When, reason)
		}
	}
	return alias, nil
}

// DeleteAlias removes an alias.
func (r *Router) DeleteAlias(change *setting.Change, seen setting.Revision, name string) error {
	if !r.aliases.Get(name).Stored() {
		return problem.NotFound("there is no alias named %q", name)
	}
	return r.aliases.Delete(change, seen, name)
}

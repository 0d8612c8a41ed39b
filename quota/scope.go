package quota

import (
	"cmp"
	"fmt"
	"strings"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/meter"
)

// Scope is a kind of thing that can have limits.
type Scope string

// The scopes.
const (
	Appliance   Scope = "appliance"
	Team        Scope = "team"
	Client      Scope = "client"
	Key         Scope = "key"
	User        Scope = "user"
	Agent       Scope = "agent"
	Application Scope = "application"
	Environment Scope = "environment"
)

// Scopes lists them, widest first.
var Scopes = []Scope{Appliance, Team, Client, Key, User, Agent, Application, Environment}

// ParseScope reads a scope's name.
func ParseScope(typed string) (Scope, error) { return oneOf("scope", typed, Scopes...) }

// label says which label names the scope's owner. The appliance has none.
func (s Scope) label() (_ meter.Dimension, named bool) {
	switch s {
	case Team:
		return meter.Team, true
	case Client:
		return meter.Client, true
	case Key:
		return meter.Key, true
	case User:
		return meter.User, true
	case Agent:
		return meter.Agent, true
	case Application:
		return meter.Application, true
	case Environment:
		return meter.Environment, true
	default:
		return 0, false
	}
}

// Owner is whose usage a limit counts. A key is named by its id, and the appliance by "".
type Owner struct {
	Scope Scope  `json:"scope"`
	Name  string `json:"name,omitempty"`
}

// key is the same for every spelling of the owner's name, so that a caller cannot spell its way out of a limit.
func (o Owner) key() Owner { return Owner{o.Scope, names.Fold(o.Name)} }

// ID tells the owner from all others.
func (o Owner) ID() string { return string(o.Scope) + "/" + o.key().Name }

// owner is the key of the scope's owner of a request with these labels.
func (s Scope) owner(labels *meter.Labels) Owner {
	if label, named := s.label(); named {
		return Owner{s, labels[label]}.key()
	}
	return Owner{Scope: s}
}

func (o Owner) String() string {
	if o.Scope == Appliance {
		return "the appliance"
	}
	return fmt.Sprintf("%s %q", o.Scope, o.Name)
}

func (o Owner) validate() error {
	_, named := o.Scope.label()
	switch {
	case !named && o.Scope != Appliance:
		return problem.Invalid("scope", "%q is not a scope", o.Scope)
	case named && o.Name == "":
		return problem.Invalid("name", "is required for the scope %s", o.Scope)
	case !named && o.Name != "":
		return problem.Invalid("name", "the appliance has no name")
	}
	return nil
}

// Target is which traffic a limit counts: a constant below, "provider:NAME" or "model:NAME".
type Target string

// The targets that name nothing.
const (
	All    Target = "all"
	Hosted Target = "hosted"
	Egress Target = "egress"
)

// ParseTarget reads a target. Blank is All.
func ParseTarget(typed string) (Target, error) {
	kind, name, named := strings.Cut(cmp.Or(strings.TrimSpace(typed), string(All)), ":")
	kind = strings.ToLower(strings.TrimSpace(kind))
	name = strings.TrimSpace(name)
	switch t := Target(kind); {
	case !named && (t == All || t == Hosted || t == Egress):
		return t, nil
	case name != "" && (kind == "provider" || kind == "model"):
		return Target(kind + ":" + name), nil
	}
	return "", problem.Invalid("target", "%q is not all, hosted, egress, provider:NAME or model:NAME", typed)
}

// Model returns the model that the target names, if it names one.
func (t Target) Model() (string, bool) { return strings.CutPrefix(string(t), "model:") }

// Provider returns the provider that the target names, if it names one.
func (t Target) Provider() (string, bool) { return strings.CutPrefix(string(t), "provider:") }

// covers reports whether a request with these labels counts against the target.
func (t Target) covers(labels *meter.Labels) bool {
	if model, ok := t.Model(); ok {
		return model == labels[meter.Model]
	}
	if provider, ok := t.Provider(); ok {
		return provider == labels[meter.Provider]
	}
	if labels[meter.Provider] == "" {
		return t != Egress
	}
	return t != Hosted
}

func (t Target) describe() string {
	if kind, name, named := strings.Cut(string(t), ":"); named {
		return kind + " " + name
	}
	return string(t) + " traffic"
}

// Package manifest is the file that "launchpad export" writes and "launchpad
// apply" reads: a box's settings as YAML. It knows the file's form, and nothing
// of a running daemon.
package manifest

import (
	"launchpad/engine/spec"
	"launchpad/internal/access"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/quota"
)

// Version is that of the file's form.
const Version = 1

// Manifest is a box's settings. A section that is nil was left out, and says nothing about the box.
// An entry is whole: what it leaves out has its default.
type Manifest struct {
	Version int `json:"version"`

	Providers    []provider.New `json:"providers,omitzero"`
	Models       []spec.Spec    `json:"models,omitzero"`
	DefaultModel *string        `json:"default_model,omitzero"`
	Prices       []Price        `json:"prices,omitzero"`

	Aliases     []route.Alias `json:"aliases,omitzero"`
	TierMap     []route.Rule  `json:"tier_map,omitzero"`
	AutoRouting *route.Auto   `json:"auto_routing,omitzero"`

	Policy        *Policy        `json:"policy,omitempty"`
	DefaultPolicy *DefaultPolicy `json:"default_policy,omitzero"`
	Teams         []Team         `json:"teams,omitzero"`
	Clients       []Client       `json:"clients,omitzero"`
	Limits        []OwnerLimits  `json:"limits,omitzero"`
}

// Price is the override of one model's rates, in dollars per million tokens.
type Price struct {
	Model      string `json:"model"`
	Input      string `json:"input_per_million"`
	CacheRead  string `json:"cache_read_per_million,omitempty"`
	CacheWrite string `json:"cache_write_per_million,omitempty"`
	Output     string `json:"output_per_million"`
}

// Policy is what the box, or a team, gives each of its clients.
type Policy struct {
	Models    []string           `json:"models,omitempty"`
	Providers []string           `json:"providers,omitempty"`
	Limits    []quota.TypedLimit `json:"limits,omitempty"`
}

// IsZero reports whether the policy gives nothing.
func (p Policy) IsZero() bool { return len(p.Models)+len(p.Providers)+len(p.Limits) == 0 }

// DefaultPolicy is what is copied to a client that is made outside the file.
type DefaultPolicy struct {
	Models []string           `json:"models,omitempty"`
	Limits []quota.TypedLimit `json:"limits,omitempty"`
}

// Team is a team with all that it carries.
type Team struct {
	Name string `json:"name"`
	access.TeamSettings
	Limits  []quota.TypedLimit `json:"limits,omitempty"`
	Policy  Policy             `json:"policy,omitzero"`
	TierMap []route.Rule       `json:"tier_map,omitempty"`
}

// Client is a client without its keys.
type Client struct {
	Name      string   `json:"name"`
	Team      string   `json:"team,omitempty"`
	Models    []string `json:"models,omitempty"`
	Providers []string `json:"providers,omitempty"`
	Weight    int      `json:"weight,omitempty"`
	Optimize  bool     `json:"optimize_prompts,omitempty"`
	// Suspended is nil to leave the client as it is, so that an old file does not let a leaver back in.
	Suspended       *bool              `json:"suspended,omitempty"`
	SuspendedReason string             `json:"suspended_reason,omitempty"`
	Limits          []quota.TypedLimit `json:"limits,omitempty"`
	TierMap         []route.Rule       `json:"tier_map,omitempty"`
}

// OwnerLimits is the limits of the appliance, or of a user, an agent, an application or an environment.
type OwnerLimits struct {
	Scope  string             `json:"scope"`
	Name   string             `json:"name,omitempty"`
	Limits []quota.TypedLimit `json:"limits"`
}

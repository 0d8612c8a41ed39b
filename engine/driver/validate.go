package driver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

var (
	// processKeys apply to every engine that Launchpad starts.
	processKeys = []string{"args", "env", "replicas", "idle_unload", "gpus", "memory_gb", "devices"}
	// packageKeys apply to every engine that has a Package.
	packageKeys = append([]string{"binary", "host_cache_gb"}, processKeys...)
)

// Validate returns a problem.Error for the first key of s that cannot be used.
// It does not look at the disk or the network.
func Validate(s spec.Spec) error {
	if err := s.CheckName(); err != nil {
		return err
	}
	d := Named(s.Engine)
	if d.Name == "" {
		var names []string
		for _, known := range drivers {
			names = append(names, known.Name)
		}
		return problem.Invalid("engine", "%q must be one of %s", s.Engine, english.WordSeries(names, "and"))
	}
	if err := d.checkKeys(s); err != nil {
		return err
	}
	for _, flag := range d.reservedFlags {
		if s.HasFlag(flag) {
			return problem.Invalid("args", "%s is set by Launchpad; leave it out, or use a command engine", flag)
		}
	}
	if d.validate != nil {
		if err := d.validate(s); err != nil {
			return err
		}
	}
	return cmp.Or(d.validateHostCache(s), s.CheckValues())
}

// A key is one of the settings that only some engines take.
type key struct {
	name  string
	isSet bool
}

func setKeys(s spec.Spec) []key {
	return []key{
		{"source", strings.TrimSpace(s.Source) != ""},
		{"command", len(s.Command) > 0 && s.Command[0] != ""},
		{"url", s.URL != ""},
		{"api_key", s.APIKey != "" && len(s.ReplicaURLs) == 0}, // Any engine's replica_urls may need it.
		{"binary", s.Binary != ""},
		{"args", len(s.Args) > 0},
		{"env", len(s.Env) > 0},
		{"stop", len(s.Stop) > 0},
		{"replicas", s.Replicas > 1},
		{"idle_unload", s.IdleUnload != 0},
		{"gpus", s.GPUs != 0},
		{"memory_gb", s.MemoryGB != 0},
		{"host_cache_gb", s.HostCacheGB != nil},
		{"devices", len(s.Devices) > 0},
	}
}

func (d *Driver) checkKeys(s spec.Spec) error {
	for _, k := range setKeys(s) {
		required := k.name == d.requiredKey
		if required && !k.isSet {
			return problem.Invalid(k.name, "is needed with engine %s", d.Name)
		}
		if !required && k.isSet && !slices.Contains(d.optionalKeys, k.name) {
			return problem.Invalid(k.name, "does not apply to engine %s", d.Name)
		}
	}
	return nil
}

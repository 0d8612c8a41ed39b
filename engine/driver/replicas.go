package driver

import (
	"reflect"
	"slices"

	"launchpad/engine/spec"
)

// Replicas returns one Spec for each engine that a model's settings ask for.
func Replicas(s spec.Spec) []spec.Spec {
	replicas := slices.Repeat([]spec.Spec{s}, max(s.Replicas, 1))
	for _, url := range s.ReplicaURLs {
		replicas = append(replicas, spec.Spec{Name: s.Name, Engine: Attached, Source: s.Source, URL: url, APIKey: s.APIKey})
	}
	return replicas
}

// SameLaunch reports whether an engine that was started for a also serves for b.
func SameLaunch(a, b spec.Spec) bool {
	sameProgram := a.Engine == b.Engine && a.Source == b.Source && a.Binary == b.Binary &&
		slices.Equal(a.Command, b.Command) && slices.Equal(a.Stop, b.Stop) &&
		slices.Equal(a.Args, b.Args) && slices.Equal(a.Env, b.Env)
	sameAddress := a.URL == b.URL && a.APIKey == b.APIKey
	samePlace := a.GPUs == b.GPUs && a.MemoryGB == b.MemoryGB && slices.Equal(a.Devices, b.Devices)
	// The limits become flags only where the driver writes the flags.
	sameLimits := Named(a.Engine).args == nil || a.ContextTokens == b.ContextTokens && a.MaxConcurrency == b.MaxConcurrency
	return sameProgram && sameAddress && samePlace && sameLimits && reflect.DeepEqual(a.HostCacheGB, b.HostCacheGB)
}

package driver

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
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
func SameLaunch(a, b spec.Spec) bool { return LaunchDigest(a) == LaunchDigest(b) }

// LaunchDigest stands for the settings that an engine is started with, and shows none of their secrets.
// A later version must find the same digest, or it starts the engine again.
func LaunchDigest(s spec.Spec) string {
	launched := spec.Spec{
		Engine: s.Engine, Source: s.Source, Binary: s.Binary, Command: s.Command, Stop: s.Stop, Args: s.Args, Env: s.Env,
		URL: s.URL, APIKey: s.APIKey,
		GPUs: s.GPUs, MemoryGB: s.MemoryGB, Devices: s.Devices, HostCacheGB: s.HostCacheGB,
	}
	// The limits become flags only where the driver writes the flags.
	if Named(s.Engine).args != nil {
		launched.ContextTokens = s.ContextTokens
		launched.MaxConcurrency = s.MaxConcurrency
	}
	data, _ := json.Marshal(launched) // A spec is plain data.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Package config reads the config file and the LAUNCHPAD_* variables, once,
// into a struct that is valid and never changes.
package config

import (
	"net"
	"slices"
	"time"

	"launchpad/engine"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/store/backup"
	"launchpad/pricing"
)

// Config is every setting.
type Config struct {
	Listen            string        `mapstructure:"listen"`
	PublicURL         string        `mapstructure:"public_url"`
	TLS               TLS           `mapstructure:"tls"`
	StateDir          string        `mapstructure:"state_dir"`
	Timezone          string        `mapstructure:"timezone"`
	DrainTimeout      time.Duration `mapstructure:"drain_timeout"`
	ProviderDrain     time.Duration `mapstructure:"provider_drain"`
	MaxWait           time.Duration `mapstructure:"max_wait"`
	MaxInFlightMB     int32         `mapstructure:"max_in_flight_mb"`
	StoredResponsesMB int32         `mapstructure:"stored_responses_mb"`
	DefaultModel      string        `mapstructure:"default_model"`
	Pricing           struct {
		HostedDefaults pricing.TypedRates `mapstructure:"hosted_defaults"`
	} `mapstructure:"pricing"`
	ResponseCache struct {
		Enabled *bool         `mapstructure:"enabled"`
		TTL     time.Duration `mapstructure:"ttl"`
	} `mapstructure:"response_cache"`
	Backups backup.Settings `mapstructure:"backups"`
	Models  []engine.Spec   `mapstructure:"models"`
	// StarterModel serves a small model while Models is empty. It is on when there is no file.
	StarterModel bool `mapstructure:"starter_model"`

	// The fields below are not keys of the file. Load derives them.

	// Path is the config file, or "" if there is none.
	Path        string         `mapstructure:"-"`
	AdminToken  string         `mapstructure:"-"`
	Zone        *time.Location `mapstructure:"-"`
	HostedRates pricing.Rates  `mapstructure:"-"`
	// Cache is nil if the response cache is left to the console.
	Cache *cache.Settings `mapstructure:"-"`
}

// TLS says how connections are protected.
type TLS struct {
	CertFile string `mapstructure:"cert_file"`
	KeyFile  string `mapstructure:"key_file"`
	// BehindProxy is set by an operator who has a proxy in front that does TLS.
	BehindProxy bool `mapstructure:"behind_proxy"`
}

// UsesTLS reports whether we do TLS ourselves. Plain HTTP is for loopback, and for a proxy.
func (c *Config) UsesTLS() bool {
	host, _, _ := net.SplitHostPort(c.Listen)
	loopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	return c.TLS.CertFile != "" || (!loopback && !c.TLS.BehindProxy)
}

// NeedsRestart lists the keys that next changes, and that only a start puts into force.
func (c *Config) NeedsRestart(next *Config) (keys []string) {
	changes := map[string]bool{
		"backups":             c.Backups != next.Backups,
		"drain_timeout":       c.DrainTimeout != next.DrainTimeout,
		"listen":              c.Listen != next.Listen,
		"max_in_flight_mb":    c.MaxInFlightMB != next.MaxInFlightMB,
		"stored_responses_mb": c.StoredResponsesMB != next.StoredResponsesMB,
		"max_wait":            c.MaxWait != next.MaxWait,
		"provider_drain":      c.ProviderDrain != next.ProviderDrain,
		"public_url":          c.PublicURL != next.PublicURL,
		"starter_model":       c.StarterModel != next.StarterModel,
		"state_dir":           c.StateDir != next.StateDir,
		"timezone":            c.Timezone != next.Timezone,
		"tls":                 c.TLS != next.TLS,
	}
	for key, changed := range changes {
		if changed {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

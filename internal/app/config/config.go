// Package config reads the config file and the LAUNCHPAD_* variables, once,
// into a struct that is valid and never changes.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a minimal server has no zone files

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/store/backup"
	"launchpad/pricing"
)

// Config is every setting.
type Config struct {
	Listen        string        `mapstructure:"listen"`
	PublicURL     string        `mapstructure:"public_url"`
	TLS           TLS           `mapstructure:"tls"`
	StateDir      string        `mapstructure:"state_dir"`
	Timezone      string        `mapstructure:"timezone"`
	DrainTimeout  time.Duration `mapstructure:"drain_timeout"`
	ProviderDrain time.Duration `mapstructure:"provider_drain"`
	MaxInFlightMB int32         `mapstructure:"max_in_flight_mb"`
	DefaultModel  string        `mapstructure:"default_model"`
	Pricing       struct {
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

	Path        string          `mapstructure:"-"` // the file; "" when there is none
	AdminToken  string          `mapstructure:"-"`
	Zone        *time.Location  `mapstructure:"-"`
	HostedRates pricing.Rates   `mapstructure:"-"`
	Cache       *cache.Settings `mapstructure:"-"` // nil leaves the response cache to the console
}

// TLS says how connections are protected.
type TLS struct {
	CertFile string `mapstructure:"cert_file"`
	KeyFile  string `mapstructure:"key_file"`
	// BehindProxy is the operator's word that a proxy in front does TLS.
	BehindProxy bool `mapstructure:"behind_proxy"`
}

// UsesTLS reports whether we do TLS ourselves. Plain HTTP is for loopback, and for a proxy.
func (c *Config) UsesTLS() bool {
	host, _, _ := net.SplitHostPort(c.Listen)
	loopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	return c.TLS.CertFile != "" || !loopback && !c.TLS.BehindProxy
}

// NeedsRestart lists the keys that next changes, and that only a start puts into force.
func (c *Config) NeedsRestart(next *Config) (keys []string) {
	for key, changed := range map[string]bool{
		"listen": c.Listen != next.Listen, "public_url": c.PublicURL != next.PublicURL, "tls": c.TLS != next.TLS,
		"state_dir": c.StateDir != next.StateDir, "timezone": c.Timezone != next.Timezone, "backups": c.Backups != next.Backups,
		"drain_timeout": c.DrainTimeout != next.DrainTimeout, "provider_drain": c.ProviderDrain != next.ProviderDrain,
		"max_in_flight_mb": c.MaxInFlightMB != next.MaxInFlightMB, "starter_model": c.StarterModel != next.StarterModel,
	} {
		if changed {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// complete checks the settings and derives what follows from them.
func (c *Config) complete() (err error) {
	if err := c.checkNetwork(); err != nil {
		return err
	}
	if strings.EqualFold(c.Timezone, "UTC") {
		c.Timezone = "UTC"
	}
	if c.Zone, err = time.LoadLocation(c.Timezone); err != nil {
		return problem.Invalid("timezone", "%q is not a zone name such as UTC or Europe/Berlin", c.Timezone)
	}
	if c.HostedRates, err = pricing.HostedDefaults(c.Pricing.HostedDefaults); err != nil {
		return fmt.Errorf("pricing.hosted_defaults.%w", err)
	}
	if c.MaxInFlightMB < 64 {
		return problem.Invalid("max_in_flight_mb", "must be at least 64, so that one client's half holds the largest request")
	}
	if set := c.ResponseCache; set.Enabled != nil {
		c.Cache = &cache.Settings{Enabled: *set.Enabled, TTL: cmp.Or(set.TTL, cache.DefaultTTL)}
		if err := c.Cache.Validate(); err != nil {
			return fmt.Errorf("response_cache.%w", err)
		}
	} else if set.TTL != 0 {
		return problem.Invalid("response_cache.enabled", "is required with a ttl")
	}
	if c.StateDir, err = stateDir(c.StateDir); err != nil {
		return problem.Invalid("state_dir", "%v", err)
	}
	if c.Backups.Dir, err = expand(cmp.Or(c.Backups.Dir, filepath.Join(c.StateDir, "backups"))); err != nil {
		return problem.Invalid("backups.dir", "%v", err)
	}
	if err := c.Backups.Validate(); err != nil {
		return fmt.Errorf("backups.%w", err)
	}
	return c.completeModels()
}

func (c *Config) checkNetwork() (err error) {
	_, port, splitErr := net.SplitHostPort(c.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); errors.Join(splitErr, portErr) != nil {
		return problem.Invalid("listen", "%q is not an address such as 127.0.0.1:8400", c.Listen)
	}
	if (c.TLS.CertFile == "") != (c.TLS.KeyFile == "") {
		return problem.Invalid("tls", "set both cert_file and key_file, or neither")
	}
	for key, path := range map[string]*string{"tls.cert_file": &c.TLS.CertFile, "tls.key_file": &c.TLS.KeyFile} {
		if *path == "" {
			continue
		}
		if *path, err = expand(*path); err != nil {
			return problem.Invalid(key, "%v", err)
		}
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || u.Host == "" || u.Path != "" || u.Scheme != "http" && u.Scheme != "https") {
		return problem.Invalid("public_url", "%q is not an address such as https://gpu.example.com:8400", c.PublicURL)
	}
	if strings.HasPrefix(strings.ToLower(c.PublicURL), "http:") && c.UsesTLS() && !c.TLS.BehindProxy {
		return problem.Invalid("public_url", "must begin with https://, since %s is served with TLS", c.Listen)
	}
	return nil
}

// stateDir defaults to systemd's directory for the service, or else to the user's own.
func stateDir(set string) (string, error) {
	dir := cmp.Or(set, os.Getenv("STATE_DIRECTORY"))
	if dir == "" {
		dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), "~/.local/state"), "launchpad")
	}
	return expand(dir)
}

// expand makes a path absolute.
func expand(dir string) (string, error) {
	if strings.HasPrefix(dir, "$") {
		return "", fmt.Errorf("variables are not expanded in %q; write the path, or start it with ~/", dir)
	}
	if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(dir)
}

func (c *Config) completeModels() error {
	var names []string
	for i := range c.Models {
		spec := &c.Models[i]
		if err := spec.Validate(); err != nil {
			return fmt.Errorf("models[%d].%w", i, err)
		}
		if slices.Contains(names, spec.Name) {
			return problem.Invalid(fmt.Sprintf("models[%d].name", i), "%q is the name of an earlier model", spec.Name)
		}
		names = append(names, spec.Name)
	}
	switch {
	case c.DefaultModel == "" && len(names) > 1:
		return problem.Invalid("default_model", "is required with several models; choose one of %s", strings.Join(names, ", "))
	case c.DefaultModel != "" && len(names) > 0 && !slices.Contains(names, c.DefaultModel):
		return problem.Invalid("default_model", "%q is not the name of a model in models", c.DefaultModel)
	}
	return nil
}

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
	_ "time/tzdata" // A minimal server has no zone files.

	"launchpad/engine/driver"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway/cache"
	"launchpad/pricing"
)

// complete checks the settings and derives what follows from them. Each step
// returns a *problem.Error whose Field is the whole key, such as backups.keep.
func (c *Config) complete() error {
	steps := []func() error{
		c.checkListen,
		c.completeTLS,
		c.completePublicURL,
		c.completeTimezone,
		c.completePricing,
		c.checkMemory,
		c.checkMaxWait,
		c.completeResponseCache,
		c.completeStateDir,
		c.completeBackups,
		c.checkModels,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// inSection turns a mistake in a section's own key, such as keep, into one in the whole key. It keeps nil.
func inSection(section string, err error) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*problem.Error](err); ok && bad.Field != "" {
		return problem.Invalid(section+"."+bad.Field, "%s", bad.Message)
	}
	return problem.Invalid(section, "%v", err)
}

func (c *Config) checkListen() error {
	_, port, splitErr := net.SplitHostPort(c.Listen)
	_, portErr := strconv.ParseUint(port, 10, 16)
	if splitErr != nil || portErr != nil {
		return problem.Invalid("listen", "%q is not an address such as 127.0.0.1:8400", c.Listen)
	}
	return nil
}

func (c *Config) checkMaxWait() error {
	const least, most = 10 * time.Millisecond, 24 * time.Hour
	if c.MaxWait < least || c.MaxWait > most {
		return problem.Invalid("max_wait", "%s is not between 10ms and 24h", c.MaxWait)
	}
	return nil
}

func (c *Config) completeTLS() error {
	if c.TLS.CertFile == "" && c.TLS.KeyFile == "" {
		return nil
	}
	if c.TLS.CertFile == "" || c.TLS.KeyFile == "" {
		return problem.Invalid("tls", "set both cert_file and key_file, or neither")
	}
	if err := makeAbsolute("tls.cert_file", &c.TLS.CertFile); err != nil {
		return err
	}
	return makeAbsolute("tls.key_file", &c.TLS.KeyFile)
}

func (c *Config) completePublicURL() error {
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	if c.PublicURL == "" {
		return nil
	}
	u, err := url.Parse(c.PublicURL)
	if err != nil || u.Host == "" || u.Path != "" || (u.Scheme != "http" && u.Scheme != "https") {
		return problem.Invalid("public_url", "%q is not an address such as https://gpu.example.com:8400", c.PublicURL)
	}
	if u.Scheme == "http" && c.UsesTLS() && !c.TLS.BehindProxy {
		return problem.Invalid("public_url", "must begin with https://, since %s is served with TLS", c.Listen)
	}
	return nil
}

func (c *Config) completeTimezone() error {
	if strings.EqualFold(c.Timezone, "UTC") {
		c.Timezone = "UTC"
	}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return problem.Invalid("timezone", "%q is not a zone name such as UTC or Europe/Berlin", c.Timezone)
	}
	c.Zone = zone
	return nil
}

func (c *Config) completePricing() error {
	rates, err := pricing.HostedDefaults(c.Pricing.HostedDefaults)
	if err != nil {
		return inSection("pricing.hosted_defaults", err)
	}
	c.HostedRates = rates
	return nil
}

func (c *Config) checkMemory() error {
	if c.MaxInFlightMB < 64 {
		return problem.Invalid("max_in_flight_mb", "must be at least 64, so that one client's half holds the largest request")
	}
	if c.StoredResponsesMB < 0 {
		return problem.Invalid("stored_responses_mb", "must be a number of megabytes, or 0 to keep none")
	}
	return nil
}

func (c *Config) completeResponseCache() error {
	written := c.ResponseCache
	if written.Enabled == nil {
		if written.TTL != 0 {
			return problem.Invalid("response_cache.enabled", "is required with a ttl")
		}
		return nil
	}
	c.Cache = &cache.Settings{Enabled: *written.Enabled, TTL: cmp.Or(written.TTL, cache.DefaultTTL)}
	return inSection("response_cache", c.Cache.Validate())
}

// completeStateDir defaults to systemd's directory for the service, or else to the user's own.
func (c *Config) completeStateDir() error {
	usersOwn := filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), "~/.local/state"), "launchpad")
	c.StateDir = cmp.Or(c.StateDir, os.Getenv("STATE_DIRECTORY"), usersOwn)
	return makeAbsolute("state_dir", &c.StateDir)
}

func (c *Config) completeBackups() error {
	c.Backups.Dir = cmp.Or(c.Backups.Dir, filepath.Join(c.StateDir, "backups"))
	if err := makeAbsolute("backups.dir", &c.Backups.Dir); err != nil {
		return err
	}
	return inSection("backups", c.Backups.Validate())
}

func (c *Config) checkModels() error {
	var names []string
	for i, spec := range c.Models {
		if err := driver.Validate(spec); err != nil {
			return inSection(fmt.Sprintf("models[%d]", i), err)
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

// makeAbsolute replaces the path that a key holds with an absolute one. A leading ~ is the home directory.
func makeAbsolute(key string, path *string) error {
	if strings.HasPrefix(*path, "$") {
		return problem.Invalid(key, "variables are not expanded in %q; write the path, or start it with ~/", *path)
	}
	if rest, ok := strings.CutPrefix(*path+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return problem.Invalid(key, "%v", err)
		}
		*path = filepath.Join(home, rest)
		return nil
	}
	absolute, err := filepath.Abs(*path)
	if err != nil {
		return problem.Invalid(key, "%v", err)
	}
	*path = absolute
	return nil
}

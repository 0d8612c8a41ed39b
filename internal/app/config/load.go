package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/viper"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/yamlfile"
)

var defaults = map[string]string{
	"listen":              "127.0.0.1:8400",
	"max_in_flight_mb":    "2048",
	"max_wait":            "4m",
	"stored_responses_mb": "128",
	"timezone":            "UTC",
	"drain_timeout":       "5m",
	"backups.every":       "24h",
	"backups.keep":        "7",
}

// Load reads the file at path, if path is not "", and lays the LAUNCHPAD_*
// variables over it. An error names the key, and the file or the variable that sets it.
func Load(path string) (*Config, error) {
	v := viper.NewWithOptions(viper.ExperimentalBindStruct(), viper.EnvKeyReplacer(strings.NewReplacer(".", "_")))
	v.SetEnvPrefix("launchpad")
	v.AutomaticEnv()
	for key, value := range defaults {
		v.SetDefault(key, value)
	}
	v.SetDefault("starter_model", path == "")
	if path != "" {
		if err := mergeFile(v, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	c := &Config{Path: path, AdminToken: strings.TrimSpace(os.Getenv("LAUNCHPAD_ADMIN_TOKEN"))}
	if err := v.Unmarshal(c, yamlfile.ConfigureDecoder); err != nil {
		return nil, withOrigin(path, yamlfile.FirstBadKey(err))
	}
	if err := c.complete(); err != nil {
		return nil, withOrigin(path, err)
	}
	return c, nil
}

func mergeFile(v *viper.Viper, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return errors.Unwrap(err) // The caller names the path.
	}
	settings, err := yamlfile.Parse(data)
	if err != nil {
		return err
	}
	// Viper forgets a key that has no value, so the file is first checked by itself.
	if err := yamlfile.Decode(settings, "mapstructure", &Config{}); err != nil {
		return err
	}
	return v.MergeConfigMap(settings)
}

// withOrigin adds to a mistake the place where its key is set.
func withOrigin(path string, err error) error {
	if bad, ok := errors.AsType[*problem.Error](err); ok && bad.Field != "" {
		return fmt.Errorf("%s: %w", Origin(path, bad.Field), err)
	}
	if path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Origin names where a key is set: its variable if that is set or there is no file, and otherwise the file.
func Origin(path, key string) string {
	variable := "LAUNCHPAD_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
	if os.Getenv(variable) != "" || path == "" {
		return variable
	}
	return path
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

var defaults = map[string]string{
	"listen":             "127.0.0.1:8400",
	"timezone":           "UTC",
	"drain_timeout":      "5m",
	"response_cache.ttl": "60m",
}

// Load reads the file at path, if path is not "", and lays the LAUNCHPAD_*
// variables over it. An error names the file and the key.
func Load(path string) (*Config, error) {
	c, err := load(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, "LAUNCHPAD_* variables"), err)
	}
	return c, nil
}

func load(path string) (*Config, error) {
	v := viper.NewWithOptions(viper.ExperimentalBindStruct(), viper.EnvKeyReplacer(strings.NewReplacer(".", "_")))
	v.SetEnvPrefix("launchpad")
	v.AutomaticEnv()
	for key, value := range defaults {
		v.SetDefault(key, value)
	}
	v.SetDefault("starter_model", path == "")
	if path != "" {
		settings, err := readFile(path)
		if err != nil {
			return nil, err
		}
		// viper forgets a key that has no value, so the file is first checked by itself.
		if err := checkKeys(settings); err != nil {
			return nil, err
		}
		if err := v.MergeConfigMap(settings); err != nil {
			return nil, err
		}
	}
	c := &Config{Path: path, AdminToken: strings.TrimSpace(os.Getenv("LAUNCHPAD_ADMIN_TOKEN"))}
	if err := v.Unmarshal(c, configure); err != nil {
		return nil, byKey(err)
	}
	return c, c.complete()
}

func configure(d *mapstructure.DecoderConfig) {
	d.WeaklyTypedInput = true
	d.DecodeHook = mapstructure.ComposeDecodeHookFunc(mapstructure.StringToTimeDurationHookFunc(), strictShapes)
}

func checkKeys(settings map[string]any) error {
	var seen mapstructure.Metadata
	setup := &mapstructure.DecoderConfig{Result: &Config{}, Metadata: &seen}
	configure(setup)
	decoder, err := mapstructure.NewDecoder(setup)
	if err != nil {
		return err
	}
	if err := decoder.Decode(settings); err != nil || len(seen.Unused) == 0 {
		return byKey(err)
	}
	slices.Sort(seen.Unused)
	return fmt.Errorf("%s: no such setting; check its spelling and its indentation", strings.Join(seen.Unused, ", "))
}

// byKey cuts a decoder's report down to its first key and cause.
func byKey(err error) error {
	if cause, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return fmt.Errorf("%s: %w", cause.Name(), cause.Unwrap())
	}
	return err
}

// strictShapes reads YAML's words for true and false, and stops the decoder
// from taking a line of text or a map for a list of one.
func strictShapes(from, to reflect.Type, value any) (any, error) {
	switch {
	case to.Kind() == reflect.Slice && from.Kind() != reflect.Slice:
		return nil, errors.New(`must be a list, such as [a, b] or lines that start with "- "`)
	case to.Kind() == reflect.Bool && from.Kind() == reflect.String:
		var on bool
		if err := yaml.Unmarshal([]byte(strings.ToLower(value.(string))), &on); err == nil {
			return on, nil
		}
	}
	return value, nil
}

func readFile(path string) (settings map[string]any, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	keepAsWritten(&document)
	return settings, document.Decode(&settings)
}

// keepAsWritten makes every value text, so that no rate passes through a
// float and an engine's arguments reach it as they were typed.
func keepAsWritten(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Tag != "!!merge" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepAsWritten(child)
	}
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

var defaults = map[string]string{
	"listen":           "127.0.0.1:8400",
	"max_in_flight_mb": "2048",
	"timezone":         "UTC",
	"drain_timeout":    "5m",
	"backups.every":    "24h",
	"backups.keep":     "7",
}

// Load reads the file at path, if path is not "", and lays the LAUNCHPAD_*
// variables over it. An error names the file and the key.
func Load(path string) (*Config, error) {
	c, err := load(path)
	if err != nil {
		key, _, _ := strings.Cut(err.Error(), ":")
		return nil, fmt.Errorf("%s: %w", Origin(path, key), err)
	}
	return c, nil
}

// Origin names where a key is set: its variable if that is set or there is no file, and otherwise the file.
func Origin(path, key string) string {
	variable := "LAUNCHPAD_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
	if os.Getenv(variable) != "" || path == "" {
		return variable
	}
	return path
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
	d.DecodeHook = mapstructure.ComposeDecodeHookFunc(durations, mapstructure.TextUnmarshallerHookFunc(), strictShapes)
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
		if bad, ok := errors.AsType[*mapstructure.ParseError](err); ok && bad.Expected.CanInt() {
			return fmt.Errorf("%s: %q is not a whole number", cause.Name(), bad.Value)
		}
		return fmt.Errorf("%s: %w", cause.Name(), cause.Unwrap())
	}
	return err
}

func durations(_, to reflect.Type, value any) (any, error) {
	if to != reflect.TypeFor[time.Duration]() {
		return value, nil
	}
	span, err := time.ParseDuration(fmt.Sprint(value))
	if err != nil || span < 0 {
		return nil, fmt.Errorf("%q is not a duration in s, m or h, such as 90s or 24h", value)
	}
	return span, nil
}

// strictShapes reads YAML's words for true and false, and stops the decoder
// from taking a line of text or a map for a list of one.
func strictShapes(from, to reflect.Type, value any) (any, error) {
	switch {
	case to.Kind() == reflect.Slice && from.Kind() != reflect.Slice:
		return nil, errors.New(`must be a list, such as [a, b] or lines that start with "- "`)
	case to.Kind() == reflect.Bool && from.Kind() == reflect.String:
		var on bool
		if yaml.Unmarshal([]byte(strings.ToLower(value.(string))), &on) == nil {
			return on, nil
		} else if _, err := strconv.ParseBool(value.(string)); err != nil {
			return nil, fmt.Errorf("%q is neither true nor false", value)
		}
	case to.Kind() == reflect.Struct && (from.Kind() == reflect.String || from.Kind() == reflect.Slice):
		return nil, errors.New(`must hold settings of its own, as indented "key: value" lines`)
	}
	return value, nil
}

var tabIndent = regexp.MustCompile(`(?m)^ *\t+[^#\s]`)

func readFile(path string) (settings map[string]any, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return settings, nil
		} else if err != nil && tabIndent.Match(data) {
			return nil, fmt.Errorf("%w; indent with spaces, not tabs", err)
		} else if err != nil {
			return nil, err
		}
		switch root := document.Content[0]; {
		case root.Tag == "!!null":
			continue
		case settings != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; remove the --- before it", root.Line)
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: expected "key: value", with a space after the colon`, root.Line)
		}
		keepAsWritten(&document)
		if err := document.Decode(&settings); err != nil {
			return nil, err
		}
	}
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

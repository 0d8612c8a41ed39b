package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"go.yaml.in/yaml/v3"

	"launchpad/internal/base/problem"
)

// ConfigureDecoder has a decoder read the texts that Parse returns.
func ConfigureDecoder(d *mapstructure.DecoderConfig) {
	d.WeaklyTypedInput = true
	d.DecodeHook = mapstructure.ComposeDecodeHookFunc(decodeDuration, mapstructure.TextUnmarshallerHookFunc(), decodeBool, checkShape)
}

// Decode fills in result, whose fields are named by a tag. It refuses a key that is not a setting.
func Decode(settings map[string]any, tag string, result any) error {
	var seen mapstructure.Metadata
	setup := &mapstructure.DecoderConfig{Result: result, TagName: tag, Squash: true, Metadata: &seen}
	ConfigureDecoder(setup)
	decoder, err := mapstructure.NewDecoder(setup)
	if err != nil {
		return err
	}
	if err := decoder.Decode(settings); err != nil {
		return FirstBadKey(err)
	}
	if len(seen.Unused) > 0 {
		slices.Sort(seen.Unused)
		return fmt.Errorf("%s: no such setting; check its spelling and its indentation", strings.Join(seen.Unused, ", "))
	}
	return nil
}

// FirstBadKey cuts a decoder's report down to its first key and cause.
func FirstBadKey(err error) error {
	bad, ok := errors.AsType[*mapstructure.DecodeError](err)
	if !ok {
		return err
	}
	if unparsed, ok := errors.AsType[*mapstructure.ParseError](err); ok && unparsed.Expected.CanInt() {
		return problem.Invalid(bad.Name(), "%q is not a whole number", unparsed.Value)
	}
	return problem.Invalid(bad.Name(), "%v", bad.Unwrap())
}

func decodeDuration(_, to reflect.Type, value any) (any, error) {
	if to != reflect.TypeFor[time.Duration]() {
		return value, nil
	}
	span, err := time.ParseDuration(fmt.Sprint(value))
	if err != nil || span < 0 {
		return nil, fmt.Errorf("%q is not a duration in s, m or h, such as 90s or 24h", value)
	}
	return span, nil
}

// decodeBool reads YAML's words for true and false, such as yes and off, and Go's, such as 1.
func decodeBool(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	if !isText || to.Kind() != reflect.Bool {
		return value, nil
	}
	var on bool
	if yaml.Unmarshal([]byte(strings.ToLower(text)), &on) == nil {
		return on, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return nil, fmt.Errorf("%q is neither true nor false", text)
	}
	return on, nil
}

// checkShape stops the decoder from taking a line of text or a map for a list of one.
func checkShape(from, to reflect.Type, value any) (any, error) {
	switch {
	case to.Kind() == reflect.Slice && from.Kind() != reflect.Slice:
		return nil, errors.New(`must be a list, such as [a, b] or lines that start with "- "`)
	case to.Kind() == reflect.Struct && (from.Kind() == reflect.String || from.Kind() == reflect.Slice):
		return nil, errors.New(`must hold settings of its own, as indented "key: value" lines`)
	}
	return value, nil
}

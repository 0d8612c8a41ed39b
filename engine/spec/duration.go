package spec

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text, such as 10m.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(cmp.Or(strings.TrimSpace(string(text)), "0"))
	if err != nil {
		return fmt.Errorf("%.40q is not a duration with a unit, such as 10m", text)
	}
	*d = Duration(parsed)
	return nil
}

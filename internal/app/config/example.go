package config

import (
	"fmt"
	"regexp"
	"strings"

	"launchpad/configs"
)

var exampleRates = regexp.MustCompile(`(?m)(^    \w+_per_million: .*\n)+`)

// Example returns the text of a first config file, with the hosted default rates
// that LAUNCHPAD_PRICING_HOSTED_DEFAULTS_* give.
func Example() (string, error) {
	c, err := Load("")
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	writeRate := func(kind string, rate fmt.Stringer) {
		fmt.Fprintf(&lines, "    %s_per_million: %q\n", kind, rate)
	}
	// The cache rates follow the input rate unless they are written, so they are written only if they were given.
	given := c.Pricing.HostedDefaults
	writeRate("input", c.HostedRates.Input)
	if given.CacheRead != "" {
		writeRate("cache_read", c.HostedRates.CacheRead)
	}
	if given.CacheWrite != "" {
		writeRate("cache_write", c.HostedRates.CacheWrite)
	}
	writeRate("output", c.HostedRates.Output)
	return exampleRates.ReplaceAllLiteralString(configs.Example, lines.String()), nil
}

package config

import (
	"fmt"
	"regexp"
	"strings"

	"launchpad/configs"
)

var exampleRates = regexp.MustCompile(`(?m)(^    \w+_per_million: .*\n)+`)

// Example is the text of a first config file, with the hosted default rates
// that LAUNCHPAD_PRICING_HOSTED_DEFAULTS_* give.
func Example() (string, error) {
	c, err := Load("")
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	write := func(kind string, wanted bool, rate fmt.Stringer) {
		if wanted {
			fmt.Fprintf(&lines, "    %s_per_million: %q\n", kind, rate)
		}
	}
	typed, rates := c.Pricing.HostedDefaults, c.HostedRates
	write("input", true, rates.Input)
	write("cache_read", typed.CacheRead != "", rates.CacheRead)
	write("cache_write", typed.CacheWrite != "", rates.CacheWrite)
	write("output", true, rates.Output)
	return exampleRates.ReplaceAllLiteralString(configs.Example, lines.String()), nil
}

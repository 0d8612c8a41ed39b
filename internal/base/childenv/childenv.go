// Package childenv decides what the daemon's child processes inherit.
package childenv

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	daemonsOwn = regexp.MustCompile(`^(LAUNCHPAD_.*|NOTIFY_SOCKET|WATCHDOG_.*|LISTEN_(PID|FDS|FDNAMES)|CREDENTIALS_DIRECTORY|OTEL_.*_HEADERS)$`)
	secret     = regexp.MustCompile(`(?i)(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD)$`)
)

// Inherited returns our environment without the daemon's settings, its channels to
// systemd, and anything named like a credential that keep does not list.
func Inherited(keep ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return daemonsOwn.MatchString(name) || (IsSecret(name) && !slices.Contains(keep, name))
	})
}

// IsSecret reports whether a variable is named like a credential.
func IsSecret(name string) bool { return secret.MatchString(name) }

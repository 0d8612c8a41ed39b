package spec

import (
	"slices"
	"strings"
)

// VisibleDevices is the variable that tells CUDA which GPUs a process may use.
const VisibleDevices = "CUDA_VISIBLE_DEVICES"

// HasFlag reports whether Args set one of the named flags.
func (s Spec) HasFlag(names ...string) bool {
	return slices.ContainsFunc(s.Args, func(arg string) bool {
		return slices.Contains(names, FlagName(arg))
	})
}

// FlagValue returns the last value that Args give one of the named flags, or "".
func (s Spec) FlagValue(names ...string) string {
	var value string
	for i, arg := range s.Args {
		if !slices.Contains(names, FlagName(arg)) {
			continue
		}
		if _, inline, ok := strings.Cut(arg, "="); ok {
			value = inline
		} else if i+1 < len(s.Args) {
			value = s.Args[i+1]
		}
	}
	return value
}

// FlagName returns an argument without its =value. It writes underscores as
// dashes, because Python engines take either.
func FlagName(arg string) string {
	flag, _, _ := strings.Cut(arg, "=")
	return strings.ReplaceAll(flag, "_", "-")
}

// LookupEnv returns the last value that Env gives a variable.
func (s Spec) LookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// BaseURL returns a server's address without a trailing slash or /v1.
func BaseURL(address string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(address), "/"), "/v1")
}

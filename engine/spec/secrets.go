package spec

import (
	"slices"
	"strings"

	"launchpad/internal/base/childenv"
)

// redacted stands in for a credential.
const redacted = "[redacted]"

// Redactor returns a replacer that hides the credentials written in s, and any others given.
func (s Spec) Redactor(others ...string) *strings.Replacer {
	secrets := []string{s.APIKey}
	for _, entry := range s.Env {
		if name, value, _ := strings.Cut(entry, "="); childenv.IsSecret(name) {
			secrets = append(secrets, value)
		}
	}
	// A shorter value is a switch, such as 1 or off.
	const shortestSecret = 4
	var pairs []string
	for _, secret := range append(secrets, others...) {
		if len(secret) >= shortestSecret && secret != KeyPlaceholder {
			pairs = append(pairs, secret, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}

// Redacted returns s without its credentials, for showing.
func (s Spec) Redacted() Spec {
	hide := s.Redactor()
	s.Env = ReplaceEach(s.Env, hide)
	s.Args = ReplaceEach(s.Args, hide)
	s.Command = ReplaceEach(s.Command, hide)
	s.Stop = ReplaceEach(s.Stop, hide)
	if s.APIKey != "" {
		s.APIKey = redacted
	}
	return s
}

// Unredacted returns s with the credentials that Redacted hid from earlier, so
// that a Spec can be shown, edited and sent back. A key never goes to a new address.
func (s Spec) Unredacted(earlier Spec) Spec {
	if s.APIKey == redacted && s.URL == earlier.URL && slices.Equal(s.ReplicaURLs, earlier.ReplicaURLs) {
		s.APIKey = earlier.APIKey
	}
	s.Env = slices.Clone(s.Env)
	for i, entry := range s.Env {
		name, isHidden := strings.CutSuffix(entry, "="+redacted)
		if !isHidden {
			continue
		}
		if value, ok := earlier.LookupEnv(name); ok {
			s.Env[i] = name + "=" + value
		}
	}
	return s
}

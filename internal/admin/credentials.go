package admin

import (
	"slices"
	"strings"

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/variables"
)

// asLastTried stands for a credential that only a failed replacement had.
// The usual mark would bring back the credential that is in force, and lose the one that was typed.
const asLastTried = "[as last tried]"

// failedSpec returns the settings of a model's failed replacement, for showing, or nil if it has none.
func failedSpec(model *engine.Model) *engine.Spec {
	tried, ok := model.FailedSpec()
	if !ok {
		return nil
	}
	shown := tried.Redacted()
	if shown.APIKey != "" {
		shown.APIKey = asLastTried
	}
	shown.Env = slices.Clone(shown.Env)
	for i, entry := range shown.Env {
		if name, _, _ := strings.Cut(entry, "="); entry != tried.Env[i] {
			shown.Env[i] = name + "=" + asLastTried
		}
	}
	return &shown
}

// withCredentials puts back the credentials that failedSpec hid. It refuses a
// variable's name in place of a credential, since that would be sent as it is written.
func (s *Service) withCredentials(typed engine.Spec) (engine.Spec, error) {
	const typeAgain = "must be typed again: the one that was last tried is no longer held, or was for another address"
	var tried engine.Spec
	if model, err := s.registry.Model(strings.TrimSpace(typed.Name)); err == nil {
		tried, _ = model.FailedSpec()
	}
	if err := variables.Refuse("api_key", typed.APIKey); err != nil {
		return typed, err
	}
	if typed.APIKey == asLastTried {
		if tried.APIKey == "" || strings.TrimSpace(typed.URL) != tried.URL || !slices.Equal(typed.ReplicaURLs, tried.ReplicaURLs) {
			return typed, problem.Invalid("api_key", typeAgain)
		}
		typed.APIKey = tried.APIKey
	}
	typed.Env = slices.Clone(typed.Env)
	for i, entry := range typed.Env {
		if err := variables.Refuse("env", entry); err != nil {
			return typed, err
		}
		name, isHidden := strings.CutSuffix(entry, "="+asLastTried)
		if !isHidden {
			continue
		}
		at := slices.IndexFunc(tried.Env, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		if at < 0 {
			return typed, problem.Invalid("env", "%s "+typeAgain, name)
		}
		typed.Env[i] = tried.Env[at]
	}
	return typed, nil
}

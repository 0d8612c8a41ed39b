package api

import (
	"launchpad/internal/admin"
	"launchpad/quota"
)

type enforcement struct {
	Enforced bool `json:"enforced" doc:"While false, no limit refuses or shortens a request. Usage is still counted."`
}

type defaultPolicy struct {
	Limits []quota.Limit `json:"limits"`
	Models []string      `json:"models"`
}

type newDefaultPolicy struct {
	Limits []newLimit `json:"limits" nullable:"false" doc:"Each new client gets a copy. Existing clients are not changed."`
	Models []string   `json:"models,omitempty" doc:"The only models that a new client may use. Empty allows all."`
}

func (a *api) policy() {
	route(a, "GET /enforcement", "Get the enforcement switch", func(string, *none) (enforcement, error) {
		return enforcement{!a.Enforcer.Policy().Unenforced}, nil
	})
	route(a, "PUT /enforcement", "Set the enforcement switch", func(by string, in *body[enforcement]) (enforcement, error) {
		return in.Body, a.SetEnforcement(by, in.Body.Enforced)
	})
	after := func(err error) (defaultPolicy, error) {
		policy := a.Enforcer.Policy()
		return defaultPolicy{policy.Limits, policy.Models}, err
	}
	route(a, "GET /default-policy", "Get the default policy", func(string, *none) (defaultPolicy, error) { return after(nil) })
	route(a, "PUT /default-policy", "Replace the default policy", func(by string, in *body[newDefaultPolicy]) (defaultPolicy, error) {
		return after(a.SetDefaults(by, typedLimits(in.Body.Limits), in.Body.Models))
	})
	route(a, "POST /default-policy/limits", "Set a default limit", func(by string, in *body[newLimit]) (defaultPolicy, error) {
		return after(a.PutDefaultLimit(by, in.Body.typed()))
	})
	route(a, "POST /default-policy/limits/remove", "Remove a default limit", func(by string, in *body[admin.LimitSelector]) (defaultPolicy, error) {
		return after(a.RemoveDefaultLimit(by, in.Body))
	})
}

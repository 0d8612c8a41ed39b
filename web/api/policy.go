package api

import (
	"net/http"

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
	route(a, operation{"GET /enforcement", "get-enforcement-switch", http.StatusOK, admin.View, "Get the enforcement switch"},
		func(c call, _ *none) (enforcement, error) {
			policy, err := a.service.Policy(c.who)
			return enforcement{!policy.Unenforced}, err
		})
	route(a, operation{"PUT /enforcement", "set-enforcement-switch", http.StatusOK, admin.Change, "Set the enforcement switch"},
		func(c call, in *body[enforcement]) (enforcement, error) {
			return in.Body, a.service.SetEnforcement(c.who, in.Body.Enforced)
		})
	after := func(c call, err error) (defaultPolicy, error) {
		if err != nil {
			return defaultPolicy{}, err
		}
		policy, err := a.service.Policy(c.who)
		return defaultPolicy{policy.Limits, policy.Models}, err
	}
	route(a, operation{"GET /default-policy", "get-default-policy", http.StatusOK, admin.View, "Get the default policy"},
		func(c call, _ *none) (defaultPolicy, error) {
			return after(c, nil)
		})
	route(a, operation{"PUT /default-policy", "replace-default-policy", http.StatusOK, admin.Change, "Replace the default policy"},
		func(c call, in *body[newDefaultPolicy]) (defaultPolicy, error) {
			return after(c, a.service.SetDefaults(c.who, typedLimits(in.Body.Limits), in.Body.Models))
		})
	route(a, operation{"POST /default-policy/limits", "set-default-limit", http.StatusOK, admin.Change, "Set a default limit"},
		func(c call, in *body[newLimit]) (defaultPolicy, error) {
			return after(c, a.service.PutDefaultLimit(c.who, in.Body.typed()))
		})
	route(a, operation{"POST /default-policy/limits/remove", "remove-default-limit", http.StatusOK, admin.Change, "Remove a default limit"},
		func(c call, in *body[admin.LimitSelector]) (defaultPolicy, error) {
			return after(c, a.service.RemoveDefaultLimit(c.who, in.Body))
		})
}

package api

import (
	"cmp"
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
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
	a.boxPolicy()
	revised(a, operation{"GET /enforcement", "get-enforcement-switch", http.StatusOK, admin.View, "Get the enforcement switch"},
		func(c call, _ *none) (setting.Current[enforcement], error) {
			return a.enforcementAfter(c, nil)
		})
	revised(a, operation{"PUT /enforcement", "set-enforcement-switch", http.StatusOK, admin.Change, "Set the enforcement switch"},
		func(c call, in *body[enforcement]) (setting.Current[enforcement], error) {
			return a.enforcementAfter(c, a.service.SetEnforcement(c.who, c.ifMatch, in.Body.Enforced))
		})
	revised(a, operation{"GET /default-policy", "get-default-policy", http.StatusOK, admin.View, "Get the default policy"},
		func(c call, _ *none) (setting.Current[defaultPolicy], error) {
			return a.defaultsAfter(c, nil)
		})
	revised(a, operation{"PUT /default-policy", "replace-default-policy", http.StatusOK, admin.Change, "Replace the default policy"},
		func(c call, in *body[newDefaultPolicy]) (setting.Current[defaultPolicy], error) {
			return a.defaultsAfter(c, a.service.SetDefaults(c.who, c.ifMatch, typedLimits(in.Body.Limits), in.Body.Models))
		})
	revised(a, operation{"POST /default-policy/limits", "set-default-limit", http.StatusOK, admin.Change, "Set a default limit"},
		func(c call, in *body[newLimit]) (setting.Current[defaultPolicy], error) {
			return a.defaultsAfter(c, a.service.PutDefaultLimit(c.who, c.ifMatch, in.Body.typed()))
		})
	revised(a, operation{"POST /default-policy/limits/remove", "remove-default-limit", http.StatusOK, admin.Change, "Remove a default limit"},
		func(c call, in *body[admin.LimitSelector]) (setting.Current[defaultPolicy], error) {
			return a.defaultsAfter(c, a.service.RemoveDefaultLimit(c.who, c.ifMatch, in.Body))
		})
}

// enforcementAfter answers with the switch, unless a change has failed with changeErr.
func (a *api) enforcementAfter(c call, changeErr error) (setting.Current[enforcement], error) {
	policy, err := a.service.Policy(c.who)
	return at(policy.Revision, enforcement{Enforced: !policy.Value.Unenforced}), cmp.Or(changeErr, err)
}

// defaultsAfter answers with the default policy, unless a change has failed with changeErr.
func (a *api) defaultsAfter(c call, changeErr error) (setting.Current[defaultPolicy], error) {
	policy, err := a.service.Policy(c.who)
	return at(policy.Revision, defaultPolicy{Limits: policy.Value.Limits, Models: policy.Value.Models}), cmp.Or(changeErr, err)
}

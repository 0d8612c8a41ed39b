package api

import (
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/provider"
)

type providerUpdate struct {
	Name string `path:"name"`
	Body provider.Change
}

type providerGrant struct {
	Name   string `path:"name"`
	Client string `path:"client"`
}

type egressSwitch struct {
	Stopped bool `json:"stopped" doc:"Whether nothing may be sent to any provider."`
}

func (a *api) providers() {
	route(a, operation{"GET /providers", "list-providers", http.StatusOK, admin.View, "List providers"},
		func(c call, _ *none) (admin.Egress, error) {
			return a.service.Egress(c.who)
		})
	route(a, operation{"POST /providers", "create-provider", http.StatusCreated, admin.Change, "Create a provider"},
		func(c call, in *body[provider.New]) (provider.Provider, error) {
			return a.service.AddProvider(c.who, in.Body)
		})
	route(a, operation{"GET /providers/{name}", "get-provider", http.StatusOK, admin.View, "Get a provider"},
		func(c call, in *named) (provider.Provider, error) {
			return a.service.Provider(c.who, in.Name)
		})
	route(a, operation{"PATCH /providers/{name}", "change-provider", http.StatusOK, admin.Change, "Change a provider"},
		func(c call, in *providerUpdate) (provider.Provider, error) {
			return a.service.UpdateProvider(c.who, in.Name, in.Body)
		})
	command(a, operation{"DELETE /providers/{name}", "delete-provider", http.StatusNoContent, admin.Change, "Delete a provider"},
		func(c call, in *named) error {
			return a.service.RemoveProvider(c.who, in.Name)
		})
	route(a, operation{"PUT /providers/{name}/clients/{client}", "allow-client-provider", http.StatusOK, admin.Change, "Allow a client a provider"},
		func(c call, in *providerGrant) (access.Client, error) {
			return a.service.SetReach(c.who, in.Name, in.Client, true)
		})
	route(a, operation{"DELETE /providers/{name}/clients/{client}", "deny-client-provider", http.StatusOK, admin.Change, "Deny a client a provider"},
		func(c call, in *providerGrant) (access.Client, error) {
			return a.service.SetReach(c.who, in.Name, in.Client, false)
		})
	route(a, operation{"PUT /egress", "stop-or-resume-all-requests-to-providers", http.StatusOK, admin.Change, "Stop or resume all requests to providers"},
		func(c call, in *body[egressSwitch]) (egressSwitch, error) {
			return in.Body, a.service.StopEgress(c.who, in.Body.Stopped)
		})
}

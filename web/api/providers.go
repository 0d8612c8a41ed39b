package api

import (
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
	route(a, "GET /providers", "List providers", func(string, *none) (admin.Egress, error) { return a.Egress(), nil })
	route(a, "POST /providers", "Create a provider", func(by string, in *body[provider.New]) (provider.Provider, error) {
		return a.AddProvider(by, in.Body)
	})
	route(a, "GET /providers/{name}", "Get a provider", func(_ string, in *named) (provider.Provider, error) {
		return a.Providers.Provider(in.Name)
	})
	route(a, "PATCH /providers/{name}", "Change a provider", func(by string, in *providerUpdate) (provider.Provider, error) {
		return a.UpdateProvider(by, in.Name, in.Body)
	})
	command(a, "DELETE /providers/{name}", "Delete a provider", func(by string, in *named) error {
		return a.RemoveProvider(by, in.Name)
	})
	route(a, "PUT /providers/{name}/clients/{client}", "Allow a client a provider", func(by string, in *providerGrant) (access.Client, error) {
		return a.SetReach(by, in.Name, in.Client, true)
	})
	route(a, "DELETE /providers/{name}/clients/{client}", "Deny a client a provider", func(by string, in *providerGrant) (access.Client, error) {
		return a.SetReach(by, in.Name, in.Client, false)
	})
	route(a, "PUT /egress", "Stop or resume all requests to providers", func(by string, in *body[egressSwitch]) (egressSwitch, error) {
		return in.Body, a.StopEgress(by, in.Body.Stopped)
	})
}

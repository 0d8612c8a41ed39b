package api

import (
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/provider"
	"launchpad/internal/store/setting"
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
	a.dependents("/providers", admin.NamedProvider)
	route(a, operation{"GET /providers", "list-providers", http.StatusOK, admin.View, "List providers"},
		func(c call, _ *none) (admin.Egress, error) {
			return a.service.Egress(c.who)
		})
	route(a, operation{"POST /providers", "create-provider", http.StatusCreated, admin.Change, "Create a provider"},
		func(c call, in *body[provider.New]) (provider.Provider, error) {
			return a.service.AddProvider(c.who, in.Body)
		})
	revised(a, operation{"GET /providers/{name}", "get-provider", http.StatusOK, admin.View, "Get a provider"},
		func(c call, in *named) (setting.Current[provider.Provider], error) {
			return taggedProvider(a.service.Provider(c.who, in.Name))
		})
	revised(a, operation{"PATCH /providers/{name}", "change-provider", http.StatusOK, admin.Change, "Change a provider"},
		func(c call, in *providerUpdate) (setting.Current[provider.Provider], error) {
			seen := c.seen(setting.Numbered(in.Body.Revision))
			return taggedProvider(a.service.UpdateProvider(c.who, seen, in.Name, in.Body))
		})
	command(a, operation{"DELETE /providers/{name}", "delete-provider", http.StatusNoContent, admin.Change, "Delete a provider"},
		func(c call, in *named) error {
			return a.service.RemoveProvider(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
	revised(a, operation{"PUT /providers/{name}/clients/{client}", "allow-client-provider", http.StatusOK, admin.Change, "Allow a client a provider"},
		func(c call, in *providerGrant) (setting.Current[access.Client], error) {
			return taggedClient(a.service.SetReach(c.who, c.ifMatch, in.Name, in.Client, true))
		})
	revised(a, operation{"DELETE /providers/{name}/clients/{client}", "deny-client-provider", http.StatusOK, admin.Change, "Deny a client a provider"},
		func(c call, in *providerGrant) (setting.Current[access.Client], error) {
			return taggedClient(a.service.SetReach(c.who, c.ifMatch, in.Name, in.Client, false))
		})
	revised(a, operation{"PUT /egress", "stop-or-resume-all-requests-to-providers", http.StatusOK, admin.Change, "Stop or resume all requests to providers"},
		func(c call, in *body[egressSwitch]) (setting.Current[egressSwitch], error) {
			if err := a.service.StopEgress(c.who, c.ifMatch, in.Body.Stopped); err != nil {
				return setting.Current[egressSwitch]{}, err
			}
			egress, err := a.service.Egress(c.who)
			return at(egress.StoppedRevision, egressSwitch{egress.Stopped}), err
		})
}

func taggedProvider(p provider.Provider, err error) (setting.Current[provider.Provider], error) {
	return at(setting.Numbered(p.Revision), p), err
}

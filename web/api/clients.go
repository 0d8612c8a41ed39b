package api

import (
	"cmp"
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/store/setting"
)

type teamList struct {
	Teams []access.Team `json:"teams"`
}

type newTeam struct {
	Name string `json:"name"`
	access.TeamSettings
}

type teamUpdate struct {
	Name string `path:"name"`
	Body access.TeamSettings
}

func (a *api) teams() {
	route(a, operation{"GET /teams", "list-teams", http.StatusOK, admin.View, "List teams"},
		func(c call, _ *none) (teamList, error) {
			teams, err := a.service.Teams(c.who)
			return teamList{teams}, err
		})
	route(a, operation{"POST /teams", "create-team", http.StatusCreated, admin.Change, "Create a team"},
		func(c call, in *body[newTeam]) (access.Team, error) {
			return a.service.CreateTeam(c.who, in.Body.Name, in.Body.TeamSettings)
		})
	revised(a, operation{"GET /teams/{name}", "get-team", http.StatusOK, admin.View, "Get a team"},
		func(c call, in *named) (setting.Current[access.Team], error) {
			team, err := a.service.Team(c.who, in.Name)
			return at(setting.Numbered(team.Revision), team), err
		})
	revised(a, operation{"PUT /teams/{name}", "replace-team-settings", http.StatusOK, admin.Change, "Replace a team's settings"},
		func(c call, in *teamUpdate) (setting.Current[access.Team], error) {
			team, err := a.service.UpdateTeam(c.who, c.ifMatch, in.Name, in.Body)
			return at(setting.Numbered(team.Revision), team), err
		})
	command(a, operation{"DELETE /teams/{name}", "delete-team", http.StatusNoContent, admin.Change, "Delete a team"},
		func(c call, in *named) error {
			return a.service.DeleteTeam(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
	a.dependents("/teams", admin.NamedTeam)
	a.teamPolicies()
}

type clientList struct {
	Clients []admin.ListedClient `json:"clients"`
}

type clientFilter struct {
	Team   string `query:"team" minLength:"1" doc:"Picks only this team's clients."`
	Search string `query:"q" minLength:"1" doc:"Picks only the clients with this in their name, their team's, or the user of one of their keys."`
}

type newClient struct {
	Name string `json:"name"`
	access.ClientSettings
}

type clientUpdate struct {
	Name string `path:"name"`
	Body admin.ClientChange
}

func (a *api) clients() {
	route(a, operation{"GET /clients", "list-clients", http.StatusOK, admin.View, "List clients"},
		func(c call, in *clientFilter) (clientList, error) {
			clients, err := a.service.ListClients(c.who, admin.ClientFilter(*in))
			return clientList{clients}, err
		})
	route(a, operation{"POST /clients", "create-client", http.StatusCreated, admin.Change, "Create a client"},
		func(c call, in *body[newClient]) (access.Client, error) {
			return a.service.CreateClient(c.who, in.Body.Name, in.Body.ClientSettings)
		})
	revised(a, operation{"GET /clients/{name}", "get-client", http.StatusOK, admin.View, "Get a client"},
		func(c call, in *named) (setting.Current[access.Client], error) {
			return taggedClient(a.service.Client(c.who, in.Name))
		})
	route(a, operation{"GET /clients/{name}/allowed", "get-client-allowed", http.StatusOK, admin.View, "Get the models and providers that a client may use"},
		func(c call, in *named) (access.Allowed, error) {
			return a.service.Allowed(c.who, in.Name)
		})
	revised(a, operation{"PATCH /clients/{name}", "change-client", http.StatusOK, admin.Change, "Change a client"},
		func(c call, in *clientUpdate) (setting.Current[access.Client], error) {
			seen := c.seen(setting.Numbered(in.Body.Revision))
			return taggedClient(a.service.UpdateClient(c.who, seen, in.Name, in.Body))
		})
	command(a, operation{"DELETE /clients/{name}", "delete-client", http.StatusNoContent, admin.Change, "Delete a client"},
		func(c call, in *named) error {
			return a.service.DeleteClient(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
}

func taggedClient(client access.Client, err error) (setting.Current[access.Client], error) {
	return at(setting.Numbered(client.Revision), client), err
}

type keyList struct {
	Keys []access.Key `json:"keys"`
}

type newKey struct {
	Name string `path:"name"`
	Body *access.KeySettings
}

type rotation struct {
	ID      string `path:"id"`
	Overlap string `query:"overlap" doc:"How long the old secret still works, such as 2h or 7d, up to 30 days. Left out, it stops at once."`
}

type issuedKey struct {
	access.Key
	Secret string `json:"secret" doc:"Shown only this once."`
}

type linkedKey struct {
	access.Key
	Link string `json:"link" doc:"Hands the key over once, within 7 days. Shown only this once."`
}

type keyLinkList struct {
	Links []admin.KeyLink `json:"links"`
}

func (a *api) keys() {
	route(a, operation{"POST /key-links/renew", "renew-key-links", http.StatusOK, admin.Change, "Replace the links of the keys that have not been collected"},
		func(c call, in *clientFilter) (keyLinkList, error) {
			links, err := a.service.RenewKeyLinks(c.who, admin.ClientFilter(*in), a.url)
			return keyLinkList{links}, err
		})
	route(a, operation{"GET /clients/{name}/keys", "list-client-keys", http.StatusOK, admin.View, "List a client's keys"},
		func(c call, in *named) (keyList, error) {
			keys, err := a.service.Keys(c.who, in.Name)
			return keyList{keys}, err
		})
	route(a, operation{"POST /clients/{name}/keys", "create-key", http.StatusCreated, admin.Change, "Create a key"},
		func(c call, in *newKey) (issuedKey, error) {
			key, secret, err := a.service.CreateKey(c.who, in.Name, *cmp.Or(in.Body, &access.KeySettings{}))
			return issuedKey{key, secret}, err
		})
	route(a, operation{"POST /clients/{name}/key-links", "create-key-link", http.StatusCreated, admin.Change, "Create a key link"},
		func(c call, in *newKey) (linkedKey, error) {
			key, token, err := a.service.CreateKeyLink(c.who, in.Name, *cmp.Or(in.Body, &access.KeySettings{}))
			return linkedKey{key, a.url + pages.KeyLink(token)}, err
		})
	route(a, operation{"POST /keys/{id}/rotate", "rotate-key", http.StatusOK, admin.Change, "Rotate a key"},
		func(c call, in *rotation) (issuedKey, error) {
			key, secret, err := a.service.RotateKey(c.who, in.ID, in.Overlap)
			return issuedKey{key, secret}, err
		})
	command(a, operation{"DELETE /keys/{id}", "revoke-key", http.StatusNoContent, admin.Change, "Revoke a key"},
		func(c call, in *identified) error {
			return a.service.RevokeKey(c.who, in.ID)
		})
}

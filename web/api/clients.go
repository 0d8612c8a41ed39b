package api

import (
	"cmp"

	"launchpad/internal/access"
	"launchpad/internal/admin"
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
	route(a, "GET /teams", "List teams", func(string, *none) (teamList, error) {
		return teamList{a.Directory.Teams()}, nil
	})
	route(a, "POST /teams", "Create a team", func(by string, in *body[newTeam]) (access.Team, error) {
		return a.Directory.CreateTeam(by, in.Body.Name, in.Body.TeamSettings)
	})
	route(a, "PUT /teams/{name}", "Replace a team's settings", func(by string, in *teamUpdate) (access.Team, error) {
		return a.Directory.UpdateTeam(by, in.Name, in.Body)
	})
	command(a, "DELETE /teams/{name}", "Delete a team", func(by string, in *named) error {
		return a.DeleteTeam(by, in.Name)
	})
}

type clientList struct {
	Clients []access.Client `json:"clients"`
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
	route(a, "GET /clients", "List clients", func(string, *none) (clientList, error) {
		return clientList{a.Directory.Clients()}, nil
	})
	route(a, "POST /clients", "Create a client", func(by string, in *body[newClient]) (access.Client, error) {
		return a.CreateClient(by, in.Body.Name, in.Body.ClientSettings)
	})
	route(a, "GET /clients/{name}", "Get a client", func(_ string, in *named) (access.Client, error) {
		return a.Directory.Client(in.Name)
	})
	route(a, "PATCH /clients/{name}", "Change a client", func(by string, in *clientUpdate) (access.Client, error) {
		return a.UpdateClient(by, in.Name, in.Body)
	})
	command(a, "DELETE /clients/{name}", "Delete a client", func(by string, in *named) error {
		return a.DeleteClient(by, in.Name)
	})
}

type keyList struct {
	Keys []access.Key `json:"keys"`
}

type newKey struct {
	Name string `path:"name"`
	Body *access.KeySettings
}

type issuedKey struct {
	access.Key
	Secret string `json:"secret" doc:"Shown only this once."`
}

type linkedKey struct {
	access.Key
	Link string `json:"link" doc:"Hands the key over once, within 7 days. Shown only this once."`
}

func (a *api) keys() {
	route(a, "GET /clients/{name}/keys", "List a client's keys", func(_ string, in *named) (keyList, error) {
		_, err := a.Directory.Client(in.Name)
		return keyList{a.Directory.Keys(in.Name)}, err
	})
	route(a, "POST /clients/{name}/keys", "Create a key", func(by string, in *newKey) (issuedKey, error) {
		key, secret, err := a.Directory.CreateKey(by, in.Name, *cmp.Or(in.Body, &access.KeySettings{}))
		return issuedKey{key, secret}, err
	})
	route(a, "POST /clients/{name}/key-links", "Create a key link", func(by string, in *newKey) (linkedKey, error) {
		key, token, err := a.Directory.CreateKeyLink(by, in.Name, *cmp.Or(in.Body, &access.KeySettings{}))
		return linkedKey{key, a.URL + admin.KeyLinkPath(token)}, err
	})
	route(a, "POST /keys/{id}/rotate", "Rotate a key", func(by string, in *identified) (issuedKey, error) {
		key, secret, err := a.Directory.RotateKey(by, in.ID)
		return issuedKey{key, secret}, err
	})
	command(a, "DELETE /keys/{id}", "Revoke a key", func(by string, in *identified) error {
		return a.Directory.RevokeKey(by, in.ID)
	})
}

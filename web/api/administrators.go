package api

import (
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
)

type adminList struct {
	Administrators []access.Admin `json:"administrators"`
}

type nameAndRole struct {
	Name  string      `json:"name"`
	Role  access.Role `json:"role" enum:"admin,viewer,lead"`
	Teams []string    `json:"teams,omitempty" doc:"The teams of a lead."`
}

type roleUpdate struct {
	Name string `path:"name"`
	Body struct {
		Role  access.Role `json:"role" enum:"admin,viewer,lead"`
		Teams []string    `json:"teams,omitempty" doc:"The teams of a lead."`
	}
}

type passwordLink struct {
	Path string `json:"path" doc:"A page of the console that sets the password. It works once, for a day."`
	URL  string `json:"url" doc:"The same page, at the daemon's own address."`
}

func (a *api) administrators() {
	route(a, operation{"GET /administrators", "list-administrators", http.StatusOK, admin.View, "List administrators"},
		func(c call, _ *none) (adminList, error) {
			admins, err := a.service.Administrators(c.who)
			return adminList{admins}, err
		})
	route(a, operation{"POST /administrators", "create-administrator", http.StatusCreated, admin.Change, "Create an administrator"},
		func(c call, in *body[nameAndRole]) (access.Admin, error) {
			return a.service.CreateAdministrator(c.who, in.Body.Name, in.Body.Role, in.Body.Teams...)
		})
	command(a, operation{"PATCH /administrators/{name}", "change-administrator-role", http.StatusNoContent, admin.Change, "Change an administrator's role"},
		func(c call, in *roleUpdate) error {
			return a.service.SetRole(c.who, c.ifMatch, in.Name, in.Body.Role, in.Body.Teams...)
		}, takesIfMatch)
	command(a, operation{"DELETE /administrators/{name}", "delete-administrator", http.StatusNoContent, admin.Change, "Delete an administrator"},
		func(c call, in *named) error {
			return a.service.DeleteAdministrator(c.who, in.Name)
		})
	route(a, operation{"POST /administrators/{name}/password-link", "create-password-link", http.StatusCreated, admin.Change, "Create a password link"},
		func(c call, in *named) (passwordLink, error) {
			token, err := a.service.PasswordLink(c.who, in.Name)
			return passwordLink{pages.Password(token), a.url + pages.Password(token)}, err
		})
}

type tokenList struct {
	Tokens []access.Token `json:"tokens"`
}

type issuedToken struct {
	access.Token
	Secret string `json:"secret" doc:"Shown only this once."`
}

func (a *api) tokens() {
	route(a, operation{"GET /tokens", "list-api-tokens", http.StatusOK, admin.View, "List API tokens"},
		func(c call, _ *none) (tokenList, error) {
			tokens, err := a.service.Tokens(c.who)
			return tokenList{tokens}, err
		})
	route(a, operation{"POST /tokens", "create-api-token", http.StatusCreated, admin.Change, "Create an API token"},
		func(c call, in *body[nameAndRole]) (issuedToken, error) {
			token, secret, err := a.service.CreateToken(c.who, in.Body.Name, in.Body.Role, in.Body.Teams...)
			return issuedToken{token, secret}, err
		})
	command(a, operation{"DELETE /tokens/{id}", "revoke-api-token", http.StatusNoContent, admin.Change, "Revoke an API token"},
		func(c call, in *identified) error {
			return a.service.RevokeToken(c.who, in.ID)
		})
}

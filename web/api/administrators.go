package api

import (
	"launchpad/internal/access"
	"launchpad/internal/admin"
)

type adminList struct {
	Administrators []access.Admin `json:"administrators"`
}

type nameAndRole struct {
	Name string      `json:"name"`
	Role access.Role `json:"role" enum:"admin,viewer"`
}

type roleUpdate struct {
	Name string `path:"name"`
	Body struct {
		Role access.Role `json:"role" enum:"admin,viewer"`
	}
}

type passwordLink struct {
	Path string `json:"path" doc:"A page of the console that sets the password. It works once, for a day."`
	URL  string `json:"url" doc:"The same page, at the daemon's own address."`
}

func (a *api) administrators() {
	route(a, "GET /administrators", "List administrators", func(string, *none) (adminList, error) {
		admins, err := a.Directory.Admins()
		return adminList{admins}, err
	})
	route(a, "POST /administrators", "Create an administrator", func(by string, in *body[nameAndRole]) (access.Admin, error) {
		return a.Directory.CreateAdmin(by, in.Body.Name, in.Body.Role)
	})
	command(a, "PATCH /administrators/{name}", "Change an administrator's role", func(by string, in *roleUpdate) error {
		return a.Directory.SetRole(by, in.Name, in.Body.Role)
	})
	command(a, "DELETE /administrators/{name}", "Delete an administrator", func(by string, in *named) error {
		return a.Directory.DeleteAdmin(by, in.Name)
	})
	route(a, "POST /administrators/{name}/password-link", "Create a password link", func(by string, in *named) (passwordLink, error) {
		token, err := a.Directory.PasswordLink(by, in.Name, a.Now())
		return passwordLink{admin.PasswordPath(token), a.URL + admin.PasswordPath(token)}, err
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
	route(a, "GET /tokens", "List API tokens", func(string, *none) (tokenList, error) {
		tokens, err := a.Directory.Tokens()
		return tokenList{tokens}, err
	})
	route(a, "POST /tokens", "Create an API token", func(by string, in *body[nameAndRole]) (issuedToken, error) {
		token, secret, err := a.Directory.CreateToken(by, in.Body.Name, in.Body.Role)
		return issuedToken{token, secret}, err
	})
	command(a, "DELETE /tokens/{id}", "Revoke an API token", func(by string, in *identified) error {
		return a.Directory.RevokeToken(by, in.ID)
	})
}

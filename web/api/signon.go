package api

import (
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/cli/connect"
	"launchpad/internal/store/setting"
)

type signOnChange struct {
	sso.Settings
	ClientSecret *string `json:"client_secret,omitempty" doc:"Left out, the stored one stays. Empty removes it."`
	// These let an answer be edited and sent back.
	HasSecret bool              `json:"has_client_secret,omitempty" doc:"Ignored."`
	SCIMToken *access.SCIMToken `json:"scim_token,omitempty" doc:"Ignored."`
}

type issuedSCIMToken struct {
	URL    string `json:"url" doc:"The base URL to give the identity provider."`
	Secret string `json:"secret" doc:"Shown only this once."`
}

type policyFileList struct {
	Files []connect.PolicyFile `json:"files"`
}

func (a *api) signOn() {
	revised(a, operation{"GET /sso", "get-single-sign-on", http.StatusOK, admin.View, "Get the settings of single sign-on"},
		func(c call, _ *none) (setting.Current[admin.SignOnSettings], error) {
			return a.service.SignOnSettings(c.who)
		})
	revised(a, operation{"PUT /sso", "replace-single-sign-on", http.StatusOK, admin.Change, "Replace the settings of single sign-on"},
		func(c call, in *body[signOnChange]) (setting.Current[admin.SignOnSettings], error) {
			err := a.service.EditSignOn(c.who, c.ifMatch, in.Body.ClientSecret, func(settings *sso.Settings) { *settings = in.Body.Settings })
			if err != nil {
				return setting.Current[admin.SignOnSettings]{}, err
			}
			return a.service.SignOnSettings(c.who)
		})
	route(a, operation{"GET /sso/managed-settings", "list-managed-settings-files", http.StatusOK, admin.View, "Get the file that points Claude Code's /login here, for each system"},
		func(c call, _ *none) (policyFileList, error) {
			files, err := a.service.PolicyFiles(c.who, a.url)
			return policyFileList{files}, err
		})
	route(a, operation{"POST /sso/scim-token", "replace-scim-token", http.StatusCreated, admin.Change, "Make the SCIM token, which ends the one before"},
		func(c call, _ *none) (issuedSCIMToken, error) {
			secret, err := a.service.ReplaceSCIMToken(c.who)
			return issuedSCIMToken{a.url + pages.SCIM, secret}, err
		})
	command(a, operation{"DELETE /sso/scim-token", "revoke-scim-token", http.StatusNoContent, admin.Change, "Turn SCIM off"},
		func(c call, _ *none) error {
			return a.service.RevokeSCIMToken(c.who)
		})
}

type personList struct {
	People []admin.Person `json:"people"`
}

type leaver struct {
	Name    string `path:"name" doc:"An e-mail address, a key's user, or the name of the leaver's client or account."`
	Preview bool   `query:"preview" doc:"Says what would end, and changes nothing."`
}

func (a *api) people() {
	route(a, operation{"GET /people", "list-people", http.StatusOK, admin.View, "List those who signed in, were provisioned or were offboarded"},
		func(c call, _ *none) (personList, error) {
			people, err := a.service.People(c.who)
			return personList{people}, err
		})
	route(a, operation{"POST /people/{name}/offboard", "offboard-person", http.StatusOK, admin.Change, "End all of a person's access, under every client"},
		func(c call, in *leaver) (access.Offboarding, error) {
			if in.Preview {
				return a.service.PreviewOffboarding(c.who, in.Name)
			}
			return a.service.Offboard(c.who, in.Name)
		})
	command(a, operation{"POST /people/{name}/reinstate", "reinstate-person", http.StatusNoContent, admin.Change, "Let someone who was offboarded sign in again"},
		func(c call, in *named) error {
			return a.service.Reinstate(c.who, in.Name)
		})
}

package console

import (
	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/base/pages"
)

func showAdministrators(v *visit) (templ.Component, error) {
	admins, err := v.service.Administrators(v.who)
	if err != nil {
		return nil, err
	}
	tokens, err := v.service.Tokens(v.who)
	return administratorsPage(v, admins, tokens), err
}

func (v *visit) role() access.Role { return access.Role(v.form("role")) }

func (v *visit) leadTeams() []string { return v.formList("teams") }

func (v *visit) passwordLink(name string) (outcome, error) {
	token, err := v.service.PasswordLink(v.who, name)
	return outcome{reveal: revealed("Password link for "+name, "the link",
		"Whoever opens it sets this account’s password. It works once, for a day, and is not shown again.", v.origin()+pages.Password(token))}, err
}

var administratorsActions = map[string]action{
	"create-administrator": func(v *visit) (outcome, error) {
		account, err := v.service.CreateAdministrator(v.who, v.form("name"), v.role(), v.leadTeams()...)
		if err != nil {
			return outcome{}, err
		}
		return v.passwordLink(account.Name)
	},
	"password-link": func(v *visit) (outcome, error) { return v.passwordLink(v.subject()) },
	"set-role": func(v *visit) (outcome, error) {
		return notice("Role saved.", v.service.SetRole(v.who, v.seen(), v.subject(), v.role(), v.leadTeams()...))
	},
	"delete-administrator": func(v *visit) (outcome, error) {
		return notice("Account deleted.", v.service.DeleteAdministrator(v.who, v.subject()))
	},
	"create-token": func(v *visit) (outcome, error) {
		_, secret, err := v.service.CreateToken(v.who, v.form("name"), v.role(), v.leadTeams()...)
		return outcome{reveal: revealed("Copy this token now", "the token",
			"Send it to the admin API as Authorization: Bearer. This is the only time that it can be shown.", secret)}, err
	},
	"revoke-token": func(v *visit) (outcome, error) {
		return notice("Token revoked.", v.service.RevokeToken(v.who, v.subject()))
	},
}

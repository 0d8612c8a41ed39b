package console

import (
	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/admin"
)

func showAdministrators(v *visit) (templ.Component, error) {
	admins, err := v.Directory.Admins()
	if err != nil {
		return nil, err
	}
	tokens, err := v.Directory.Tokens()
	return administratorsPage(v, admins, tokens), err
}

func (v *visit) role() access.Role { return access.Role(v.form("role")) }

func (v *visit) storedRole() access.Role {
	admins, _ := v.Directory.Admins() // with none, the form is refused
	return first(admins, func(a access.Admin) bool { return a.Name == v.subject() }).Role
}

func (v *visit) passwordLink(name string) (outcome, error) {
	token, err := v.Directory.PasswordLink(v.by(), name, v.now)
	return outcome{reveal: revealed("Password link for "+name, "the link",
		"Whoever opens it sets this account’s password. It works once, for a day, and is not shown again.", v.origin()+admin.PasswordPath(token))}, err
}

var administratorsActions = map[string]action{
	"create-administrator": func(v *visit) (outcome, error) {
		account, err := v.Directory.CreateAdmin(v.by(), v.form("name"), v.role())
		if err != nil {
			return outcome{}, err
		}
		return v.passwordLink(account.Name)
	},
	"password-link": func(v *visit) (outcome, error) { return v.passwordLink(v.subject()) },
	"set-role": ifUnchanged((*visit).storedRole, func(v *visit) (outcome, error) {
		return notice("Role saved.", v.Directory.SetRole(v.by(), v.subject(), v.role()))
	}),
	"delete-administrator": func(v *visit) (outcome, error) {
		return notice("Account deleted.", v.Directory.DeleteAdmin(v.by(), v.subject()))
	},
	"create-token": func(v *visit) (outcome, error) {
		_, secret, err := v.Directory.CreateToken(v.by(), v.form("name"), v.role())
		return outcome{reveal: revealed("Copy this token now", "the token",
			"Send it to the admin API as Authorization: Bearer. This is the only time that it can be shown.", secret)}, err
	},
	"revoke-token": func(v *visit) (outcome, error) {
		return notice("Token revoked.", v.Directory.RevokeToken(v.by(), v.subject()))
	},
}

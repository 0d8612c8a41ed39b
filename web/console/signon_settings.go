package console

import (
	"slices"

	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
)

func showSignOn(v *visit) (templ.Component, error) {
	current, err := v.service.SignOnSettings(v.who)
	return signOnPage(v, current.Value, current.Revision), err
}

func (v *visit) editSignOn(done string, edit func(*sso.Settings)) (outcome, error) {
	return notice(done, v.service.EditSignOn(v.who, v.seen(), nil, edit))
}

var signOnActions = map[string]action{
	"set-identity-provider": func(v *visit) (outcome, error) {
		var secret *string
		if typed := v.secret("client_secret"); typed != "" || v.form("no_secret") != "" {
			secret = &typed
		}
		minutes, err := v.formCount("token_minutes", "minutes")
		if err != nil {
			return outcome{}, problem.Invalid("token_minutes", "must be a whole number of minutes")
		}
		return notice("Identity provider saved.", v.service.EditSignOn(v.who, v.seen(), secret, func(s *sso.Settings) {
			s.Issuer = v.form("issuer")
			s.ClientID = v.form("client_id")
			s.Domains = []string{v.form("domains")}
			s.Scopes = []string{v.form("scopes")}
			s.EmailClaim = v.form("email_claim")
			s.GroupsClaim = v.form("groups_claim")
			s.TrustEmail = v.form("trust_email") != ""
			s.TokenMinutes = int(minutes)
		}))
	},
	"sign-on-on": func(v *visit) (outcome, error) {
		return v.editSignOn("Single sign-on is on.", func(s *sso.Settings) { s.Enabled = true })
	},
	"sign-on-off": func(v *visit) (outcome, error) {
		return v.editSignOn("Single sign-on is off.", func(s *sso.Settings) { s.Enabled = false })
	},
	"add-rule": func(v *visit) (outcome, error) {
		rule := sso.Rule{Group: v.form("group"), Email: v.form("email"), Role: access.Role(v.form("role")), Team: v.form("team")}
		return v.editSignOn("Rule added.", func(s *sso.Settings) { s.Rules = append(s.Rules, rule) })
	},
	"remove-rule": func(v *visit) (outcome, error) {
		return v.editSignOn("Rule removed.", func(s *sso.Settings) {
			s.Rules = slices.DeleteFunc(s.Rules, func(rule sso.Rule) bool { return rule.String() == v.subject() })
		})
	},
	"replace-scim-token": func(v *visit) (outcome, error) {
		secret, err := v.service.ReplaceSCIMToken(v.who)
		return outcome{reveal: revealed("Copy this token now", "the SCIM token",
			"Give it to the identity provider, with the base URL "+v.origin()+pages.SCIM+". This is the only time that it can be shown.", secret)}, err
	},
	"revoke-scim-token": func(v *visit) (outcome, error) {
		return notice("SCIM is off.", v.service.RevokeSCIMToken(v.who))
	},
}

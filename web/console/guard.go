package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/guard"
	"launchpad/meter"
	"launchpad/web/ui"
)

const guardPath = "/settings/guard"

// guardedTeam is the team whose policy the page shows, or "" for the appliance's.
func (v *visit) guardedTeam() string { return v.c.Query("team") }

func showGuard(v *visit) (templ.Component, error) {
	current, err := v.service.GuardPolicy(v.who, v.guardedTeam())
	return guardPage(v, v.guardedTeam(), current), err
}

func (v *visit) editGuard(done string, edit func(*guard.Policy)) (outcome, error) {
	_, err := v.service.EditGuardPolicy(v.who, v.seen(), v.guardedTeam(), func(policy guard.Policy) guard.Policy {
		policy.Patterns = slices.Clone(policy.Patterns)
		edit(&policy)
		return policy
	})
	return notice(done, err)
}

var guardActions = map[string]action{
	"guard": func(v *visit) (outcome, error) {
		return v.editGuard("Guard saved.", func(p *guard.Policy) {
			p.Cards = v.form("cards") != ""
			p.NationalIDs = v.form("national_ids") != ""
			p.Refuse = v.form("refuse") != ""
			if v.guardedTeam() == "" {
				p.AllowCredentials = v.form("credentials") == ""
				p.Ignore = typedList(v.form("ignore"))
			}
		})
	},
	"add-pattern": func(v *visit) (outcome, error) {
		return v.editGuard("Pattern added.", func(p *guard.Policy) {
			p.Patterns = append(p.Patterns, guard.Pattern{Name: v.form("name"), Text: v.form("text"), Regex: v.form("regex") != ""})
		})
	},
	"remove-pattern": func(v *visit) (outcome, error) {
		return v.editGuard("Pattern removed.", func(p *guard.Policy) {
			p.Patterns = slices.DeleteFunc(p.Patterns, func(pattern guard.Pattern) bool { return pattern.Name == v.subject() })
		})
	},
}

// guardedKinds says in words which built-in kinds a policy looks for, or for a team which it adds.
func guardedKinds(p guard.Policy, team string) string {
	var kinds []string
	if team == "" && !p.AllowCredentials {
		kinds = append(kinds, "credentials", "private keys")
	}
	if p.Cards {
		kinds = append(kinds, "card numbers")
	}
	if p.NationalIDs {
		kinds = append(kinds, "national ids")
	}
	switch {
	case len(kinds) > 0:
		return ui.Capital(strings.Join(kinds, ", "))
	case team != "":
		return "Nothing more than for the appliance"
	}
	return "No built-in kind"
}

func guardAction(p guard.Policy, team string) string {
	switch {
	case p.Refuse:
		return "The request is refused"
	case team != "":
		return "As for the appliance"
	}
	return "The provider gets placeholders"
}

var guardActionWords = map[meter.GuardAction]string{
	meter.KeptAtHome: "Kept on this appliance", meter.Replaced: "Replaced by a placeholder", meter.SecretRefused: "Refused",
}

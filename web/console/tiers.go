package console

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/internal/route"
	"launchpad/quota"
)

// mappable suggests what a rule of a tier map can lead to.
func (v *visit) mappable() []string {
	return slices.Concat(v.knownModels(), []string{route.AutoName}, v.offering().Aliases)
}

// tierMapOwner is the client or the team that the page is about, or else the appliance.
func (v *visit) tierMapOwner() quota.Owner {
	switch {
	case v.clientName() != "":
		return quota.Owner{Scope: quota.Client, Name: v.clientName()}
	case v.c.Query("view") == policyView && v.policyTeam() != "":
		return quota.Owner{Scope: quota.Team, Name: v.policyTeam()}
	}
	return route.WholeBox
}

func (v *visit) editTiers(done string, edit func([]route.Rule) []route.Rule) (outcome, error) {
	_, err := v.service.EditTiers(v.who, v.seen(), v.tierMapOwner(), edit)
	return notice(done, ofOneRow(err))
}

func (v *visit) typedNameRule() route.Rule {
	return route.Rule{Pattern: v.form("pattern"), Model: cmp.Or(strings.TrimSpace(v.form("model")), v.defaultModel()), Thinking: v.form("thinking")}
}

func (v *visit) withoutSubjectRule(rules []route.Rule) []route.Rule {
	return slices.DeleteFunc(rules, func(r route.Rule) bool { return r.Pattern == v.subject() })
}

var tierActions = map[string]action{
	"add-name-rule": func(v *visit) (outcome, error) {
		return v.editTiers("Rule added.", func(rules []route.Rule) []route.Rule {
			return append(rules, v.typedNameRule())
		})
	},
	"edit-name-rule": func(v *visit) (outcome, error) {
		return v.editTiers("Rule saved.", func(rules []route.Rule) []route.Rule {
			return append(v.withoutSubjectRule(rules), v.typedNameRule())
		})
	},
	"remove-name-rule": func(v *visit) (outcome, error) { return v.editTiers("Rule removed.", v.withoutSubjectRule) },
}

package console

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/internal/route"
	"launchpad/internal/store/setting"
)

// mappable suggests what a rule of a tier map can lead to.
func (v *visit) mappable() []string {
	names := append(v.knownModels(), route.AutoName)
	for _, alias := range v.aliases() {
		names = append(names, alias.Name)
	}
	return names
}

// editTiers changes the tier map of the client whose page this is, or else the appliance's.
func (v *visit) editTiers(done string, edit func([]route.Rule) []route.Rule) (outcome, error) {
	_, err := v.service.EditTiers(v.who, v.seen(), v.clientName(), edit)
	return notice(done, ofOneRow(err))
}

// tierMapOwner returns the client whose page this is, as it is stored, or else "". It also returns the revision of that tier map.
func (v *visit) tierMapOwner() (client string, revision setting.Revision) {
	if v.clientName() != "" {
		client = lookUpBy(v, v.service.Client, v.clientName()).Name
	}
	return client, lookUpBy(v, v.service.Tiers, client).Revision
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

package console

import (
	"errors"
	"slices"
	"strings"

	"launchpad/internal/problem"
	"launchpad/internal/route"
)

func (v *visit) editClientTiers(done string, edit func([]route.Rule) []route.Rule) (outcome, error) {
	rules, err := v.Tiers(v.clientName())
	if err == nil {
		_, err = v.SetTiers(v.by(), v.clientName(), edit(rules))
	}
	if p, ok := errors.AsType[*problem.Error](err); ok {
		_, p.Field, _ = strings.Cut(p.Field, "].") // the form has one rule's fields
	}
	return notice(done, err)
}

var clientTierActions = map[string]action{
	"add-client-rule": func(v *visit) (outcome, error) {
		return v.editClientTiers("Rule added.", func(rules []route.Rule) []route.Rule {
			return append(rules, route.Rule{Pattern: v.form("pattern"), Model: v.form("model"), Thinking: v.form("thinking")})
		})
	},
	"remove-client-rule": func(v *visit) (outcome, error) {
		return v.editClientTiers("Rule removed.", func(rules []route.Rule) []route.Rule {
			return slices.DeleteFunc(rules, func(r route.Rule) bool { return r.Pattern == v.subject() })
		})
	},
}

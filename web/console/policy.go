package console

import (
	"github.com/a-h/templ"
)

func showEnforcement(v *visit) (templ.Component, error) {
	policy, err := v.service.Policy(v.who)
	return enforcementSection(!policy.Value.Unenforced), err
}

var enforcementActions = map[string]action{
	"enforce": func(v *visit) (outcome, error) {
		return notice("Limits are enforced.", v.service.SetEnforcement(v.who, v.seen(), true))
	},
	"unenforce": func(v *visit) (outcome, error) { return outcome{}, v.service.SetEnforcement(v.who, v.seen(), false) },
}

func showDefaultPolicy(v *visit) (templ.Component, error) {
	policy, err := v.service.Policy(v.who)
	return defaultPolicySection(v, policy.Value, policy.Revision), err
}

var defaultPolicyActions = map[string]action{
	"add-default-limit": func(v *visit) (outcome, error) {
		return notice("Default policy saved.", v.service.PutDefaultLimit(v.who, v.seen(), v.typedLimit()))
	},
	"remove-default-limit": func(v *visit) (outcome, error) {
		_, _, selector := pickedLimit(v.subject())
		return notice("Default policy saved.", v.service.RemoveDefaultLimit(v.who, v.seen(), selector))
	},
	"default-models": func(v *visit) (outcome, error) {
		return notice("Default policy saved.", v.service.SetDefaultModels(v.who, v.seen(), v.formList("models")))
	},
}

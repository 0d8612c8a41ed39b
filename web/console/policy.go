package console

import (
	"github.com/a-h/templ"

	alerting "launchpad/internal/ops/alerts"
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

func showAlertSettings(v *visit) (templ.Component, error) {
	settings, err := v.service.AlertSettings(v.who)
	return alertSettingsSection(settings.Value, settings.Revision), err
}

var alertSettingsActions = map[string]action{
	"set-thresholds": func(v *visit) (outcome, error) {
		thresholds, err := alerting.ParseThresholds(v.form("thresholds"))
		if err != nil {
			return outcome{}, err
		}
		return notice("Thresholds saved.", v.service.SetThresholds(v.who, v.seen(), thresholds))
	},
	"set-webhook": func(v *visit) (outcome, error) {
		made, err := v.service.SetWebhook(v.who, v.seen(), v.form("url"), v.secret("secret"))
		if made == "" {
			return notice("Webhook saved.", err)
		}
		return outcome{reveal: revealed("Copy the signing secret now", "the secret",
			"The receiver checks each alert’s signature with it, as Standard Webhooks specifies. It is not shown again.", made)}, err
	},
	"test-webhook": func(v *visit) (outcome, error) {
		return notice("The webhook took the test.", v.service.TestWebhook(v.c.Request.Context(), v.who))
	},
	"remove-webhook": func(v *visit) (outcome, error) {
		return notice("Webhook removed.", v.service.RemoveWebhook(v.who, v.seen()))
	},
}

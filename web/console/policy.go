package console

import (
	"github.com/a-h/templ"

	"launchpad/internal/admin"

	alerting "launchpad/internal/ops/alerts"
)

func showEnforcement(v *visit) (templ.Component, error) {
	return enforcementSection(!v.Enforcer.Policy().Unenforced), nil
}

var enforcementActions = map[string]action{
	"enforce":   func(v *visit) (outcome, error) { return notice("Limits are enforced.", v.SetEnforcement(v.by(), true)) },
	"unenforce": func(v *visit) (outcome, error) { return outcome{}, v.SetEnforcement(v.by(), false) },
}

func showDefaultPolicy(v *visit) (templ.Component, error) {
	return defaultPolicySection(v, v.Enforcer.Policy()), nil
}

var defaultPolicyActions = map[string]action{
	"add-default-limit": ifUnchanged(func(v *visit) any { return v.Enforcer.Policy().Limits }, func(v *visit) (outcome, error) {
		return notice("Default policy saved.", v.PutDefaultLimit(v.by(), v.typedLimit()))
	}),
	"remove-default-limit": func(v *visit) (outcome, error) {
		_, _, which := v.pickedLimit()
		return notice("Default policy saved.", v.RemoveDefaultLimit(v.by(), which))
	},
	"default-models": func(v *visit) (outcome, error) {
		if err := v.unchanged(modelsSummary(v.Enforcer.Policy().Models)); err != nil {
			return outcome{}, err
		}
		return notice("Default policy saved.", v.SetDefaultModels(v.by(), v.formList("models")))
	},
}

func showAlertSettings(v *visit) (templ.Component, error) {
	return alertSettingsSection(v.Alerts.Settings()), nil
}

func webhookRevision(v *visit) int { return v.Alerts.Settings().WebhookRevision }

var alertSettingsActions = map[string]action{
	"set-thresholds": func(v *visit) (outcome, error) {
		thresholds, err := alerting.ParseThresholds(v.form("thresholds"))
		if err == nil {
			err = v.unchanged(admin.Percents(v.Alerts.Settings().Thresholds))
		}
		if err != nil {
			return outcome{}, err
		}
		return notice("Thresholds saved.", v.SetThresholds(v.by(), thresholds))
	},
	"set-webhook": ifUnchanged(webhookRevision, func(v *visit) (outcome, error) {
		made, err := v.SetWebhook(v.by(), v.form("url"), v.secret("secret"))
		if made == "" {
			return notice("Webhook saved.", err)
		}
		return outcome{reveal: revealed("Copy the signing secret now", "the secret",
			"The receiver checks each alert’s signature with it, as Standard Webhooks specifies. It is not shown again.", made)}, err
	}),
	"test-webhook": func(v *visit) (outcome, error) {
		return notice("The webhook took the test.", v.Alerts.Test(v.c.Request.Context()))
	},
	"remove-webhook": ifUnchanged(webhookRevision, func(v *visit) (outcome, error) {
		return notice("Webhook removed.", v.RemoveWebhook(v.by()))
	}),
}

package console

import (
	"github.com/a-h/templ"

	"launchpad/internal/admin"

	alerting "launchpad/internal/ops/alerts"
)

func showEnforcement(v *visit) (templ.Component, error) {
	return enforcementSection(!v.policy().Unenforced), nil
}

var enforcementActions = map[string]action{
	"enforce": func(v *visit) (outcome, error) {
		return notice("Limits are enforced.", v.service.SetEnforcement(v.who, true))
	},
	"unenforce": func(v *visit) (outcome, error) { return outcome{}, v.service.SetEnforcement(v.who, false) },
}

func showDefaultPolicy(v *visit) (templ.Component, error) {
	return defaultPolicySection(v, v.policy()), nil
}

var defaultPolicyActions = map[string]action{
	"add-default-limit": ifUnchanged(func(v *visit) any { return v.policy().Limits }, func(v *visit) (outcome, error) {
		return notice("Default policy saved.", v.service.PutDefaultLimit(v.who, v.typedLimit()))
	}),
	"remove-default-limit": func(v *visit) (outcome, error) {
		_, _, which := v.pickedLimit()
		return notice("Default policy saved.", v.service.RemoveDefaultLimit(v.who, which))
	},
	"default-models": func(v *visit) (outcome, error) {
		if err := v.unchanged(modelsSummary(v.policy().Models)); err != nil {
			return outcome{}, err
		}
		return notice("Default policy saved.", v.service.SetDefaultModels(v.who, v.formList("models")))
	},
}

func showAlertSettings(v *visit) (templ.Component, error) {
	return alertSettingsSection(lookUp(v, v.service.AlertSettings)), nil
}

func webhookRevision(v *visit) int { return lookUp(v, v.service.AlertSettings).WebhookRevision }

var alertSettingsActions = map[string]action{
	"set-thresholds": func(v *visit) (outcome, error) {
		thresholds, err := alerting.ParseThresholds(v.form("thresholds"))
		if err == nil {
			err = v.unchanged(admin.Percents(lookUp(v, v.service.AlertSettings).Thresholds))
		}
		if err != nil {
			return outcome{}, err
		}
		return notice("Thresholds saved.", v.service.SetThresholds(v.who, thresholds))
	},
	"set-webhook": ifUnchanged(webhookRevision, func(v *visit) (outcome, error) {
		made, err := v.service.SetWebhook(v.who, v.form("url"), v.secret("secret"))
		if made == "" {
			return notice("Webhook saved.", err)
		}
		return outcome{reveal: revealed("Copy the signing secret now", "the secret",
			"The receiver checks each alert’s signature with it, as Standard Webhooks specifies. It is not shown again.", made)}, err
	}),
	"test-webhook": func(v *visit) (outcome, error) {
		return notice("The webhook took the test.", v.service.TestWebhook(v.c.Request.Context(), v.who))
	},
	"remove-webhook": ifUnchanged(webhookRevision, func(v *visit) (outcome, error) {
		return notice("Webhook removed.", v.service.RemoveWebhook(v.who))
	}),
}

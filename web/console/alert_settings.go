package console

import (
	"github.com/a-h/templ"

	alerting "launchpad/internal/ops/alerts"
	"launchpad/internal/store/setting"
)

func showAlertSettings(v *visit) (templ.Component, error) {
	return alertSettingsSection(v, lookUp(v, v.service.AlertSettings)), nil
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
		return savedWithSigningSecret("Webhook saved.", made, err)
	},
	"test-webhook": func(v *visit) (outcome, error) {
		return notice("The webhook took the test.", v.service.TestWebhook(v.c.Request.Context(), v.who))
	},
	"remove-webhook": func(v *visit) (outcome, error) {
		return notice("Webhook removed.", v.service.RemoveWebhook(v.who, v.seen()))
	},
	"add-channel":  func(v *visit) (outcome, error) { return v.saveAlertChannel(setting.Unset, v.form("name")) },
	"edit-channel": func(v *visit) (outcome, error) { return v.saveAlertChannel(v.seen(), v.subject()) },
	"test-channel": func(v *visit) (outcome, error) {
		return notice("The channel took the test.", v.service.TestAlertChannel(v.c.Request.Context(), v.who, v.subject()))
	},
	"remove-channel": func(v *visit) (outcome, error) {
		return notice("Channel removed.", v.service.RemoveAlertChannel(v.who, v.seen(), v.subject()))
	},
	"set-mail-server": func(v *visit) (outcome, error) {
		typed := alerting.TypedMailServer{Password: v.secret("password"), MailServer: alerting.MailServer{
			Host:            v.form("host"),
			Encryption:      v.form("encryption"),
			Username:        v.form("username"),
			From:            v.form("from"),
			NotToDevelopers: v.form("developers") != "true",
		}}
		return notice("Mail server saved.", v.service.SetMailServer(v.who, v.seen(), typed))
	},
	"test-mail-server": func(v *visit) (outcome, error) {
		return notice("The mail server took the test.", v.service.TestMailServer(v.c.Request.Context(), v.who, v.form("to")))
	},
	"remove-mail-server": func(v *visit) (outcome, error) {
		return notice("Mail server removed.", v.service.RemoveMailServer(v.who, v.seen()))
	},
}

func (v *visit) saveAlertChannel(seen setting.Revision, name string) (outcome, error) {
	typed := alerting.TypedChannel{URL: v.secret("url"), ChannelSettings: alerting.ChannelSettings{
		Kind:  v.form("kind"),
		Team:  v.form("team"),
		Topic: v.form("topic"),
		To:    v.formList("to"),
	}}
	_, secret, err := v.service.SetAlertChannel(v.who, seen, name, typed)
	return savedWithSigningSecret("Channel saved.", secret, err)
}

// savedWithSigningSecret shows a webhook's new secret, or else a notice.
func savedWithSigningSecret(done, secret string, err error) (outcome, error) {
	if secret == "" {
		return notice(done, err)
	}
	return outcome{reveal: revealed("Copy the signing secret now", "the secret",
		"The receiver checks each alert’s signature with it, as Standard Webhooks specifies. It is not shown again.", secret)}, err
}

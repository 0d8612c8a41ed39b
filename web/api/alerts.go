package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/store/setting"
)

type alertPage struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type alertList struct {
	Alerts []alerts.Alert `json:"alerts" doc:"Newest first."`
	Total  int            `json:"total"`
}

type newThresholds struct {
	Thresholds []int `json:"thresholds" nullable:"false" doc:"In percent of a limit. Empty turns alerts off."`
}

type newWebhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty" doc:"Signs each delivery, and is never shown back. Left out, one is made."`
}

type issuedWebhook struct {
	alerts.Settings
	Secret string `json:"secret,omitempty" doc:"Only if it was made here, and only this once."`
}

func (a *api) alerts() {
	a.alertChannels()
	a.mailServer()
	route(a, operation{"GET /alerts", "list-alerts", http.StatusOK, admin.View, "List alerts"},
		func(c call, in *alertPage) (alertList, error) {
			all, err := a.service.Alerts(c.who)
			rest := all[min(in.Offset, len(all)):]
			return alertList{rest[:min(in.Limit, len(rest))], len(all)}, err
		})
	revised(a, operation{"GET /alerts/settings", "get-alert-settings", http.StatusOK, admin.View, "Get the alert settings"},
		func(c call, _ *none) (setting.Current[alerts.Settings], error) {
			return a.service.AlertSettings(c.who)
		})
	revised(a, operation{"PUT /alerts/thresholds", "set-alert-thresholds", http.StatusOK, admin.Change, "Set the alert thresholds"},
		func(c call, in *body[newThresholds]) (setting.Current[alerts.Settings], error) {
			if err := a.service.SetThresholds(c.who, c.ifMatch, in.Body.Thresholds); err != nil {
				return setting.Current[alerts.Settings]{}, err
			}
			return a.service.AlertSettings(c.who)
		})
	revised(a, operation{"PUT /alerts/webhook", "set-webhook", http.StatusOK, admin.Change, "Set the webhook"},
		func(c call, in *body[newWebhook]) (setting.Current[issuedWebhook], error) {
			made, err := a.service.SetWebhook(c.who, c.ifMatch, in.Body.URL, in.Body.Secret)
			if err != nil {
				return setting.Current[issuedWebhook]{}, err
			}
			settings, err := a.service.AlertSettings(c.who)
			return at(settings.Revision, issuedWebhook{settings.Value, made}), err
		})
	command(a, operation{"DELETE /alerts/webhook", "remove-webhook", http.StatusNoContent, admin.Change, "Remove the webhook"},
		func(c call, _ *none) error {
			return a.service.RemoveWebhook(c.who, c.ifMatch)
		}, takesIfMatch)
	command(a, operation{"POST /alerts/webhook/test", "test-webhook", http.StatusNoContent, admin.Change, "Test the webhook"},
		func(c call, _ *none) error {
			return a.service.TestWebhook(c.ctx, c.who)
		})
}

package api

import (
	"context"

	"launchpad/internal/ops/alerts"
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
	route(a, "GET /alerts", "List alerts", func(_ string, in *alertPage) (alertList, error) {
		all := a.Alerts.List()
		rest := all[min(in.Offset, len(all)):]
		return alertList{rest[:min(in.Limit, len(rest))], len(all)}, nil
	})
	route(a, "GET /alerts/settings", "Get the alert settings", func(string, *none) (alerts.Settings, error) { return a.Alerts.Settings(), nil })
	route(a, "PUT /alerts/thresholds", "Set the alert thresholds", func(by string, in *body[newThresholds]) (alerts.Settings, error) {
		err := a.SetThresholds(by, in.Body.Thresholds)
		return a.Alerts.Settings(), err
	})
	route(a, "PUT /alerts/webhook", "Set the webhook", func(by string, in *body[newWebhook]) (issuedWebhook, error) {
		made, err := a.SetWebhook(by, in.Body.URL, in.Body.Secret)
		return issuedWebhook{a.Alerts.Settings(), made}, err
	})
	command(a, "DELETE /alerts/webhook", "Remove the webhook", func(by string, _ *none) error { return a.RemoveWebhook(by) })
	command(a, "POST /alerts/webhook/test", "Test the webhook", func(string, *none) error { return a.Alerts.Test(context.Background()) })
}

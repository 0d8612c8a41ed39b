package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/store/setting"
)

type alertChannelList struct {
	Channels []alerts.Channel `json:"channels"`
}

type alertChannelUpdate struct {
	Name string `path:"name"`
	Body alerts.TypedChannel
}

type issuedAlertChannel struct {
	alerts.Channel
	Secret string `json:"secret,omitempty" doc:"Signs what a webhook is sent. It is made for each new URL, and shown only this once."`
}

type mailTest struct {
	To string `json:"to" doc:"An e-mail address."`
}

func (a *api) alertChannels() {
	route(a, operation{"GET /alerts/channels", "list-alert-channels", http.StatusOK, admin.View, "List alert channels"},
		func(c call, _ *none) (alertChannelList, error) {
			channels, err := a.service.AlertChannels(c.who)
			return alertChannelList{channels}, err
		})
	revised(a, operation{"PUT /alerts/channels/{name}", "set-alert-channel", http.StatusOK, admin.Change, "Add or replace an alert channel"},
		func(c call, in *alertChannelUpdate) (setting.Current[issuedAlertChannel], error) {
			channel, secret, err := a.service.SetAlertChannel(c.who, c.ifMatch, in.Name, in.Body)
			return at(channel.Revision, issuedAlertChannel{channel, secret}), err
		})
	command(a, operation{"DELETE /alerts/channels/{name}", "remove-alert-channel", http.StatusNoContent, admin.Change, "Remove an alert channel"},
		func(c call, in *named) error {
			return a.service.RemoveAlertChannel(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
	command(a, operation{"POST /alerts/channels/{name}/test", "test-alert-channel", http.StatusNoContent, admin.Change, "Test an alert channel"},
		func(c call, in *named) error {
			return a.service.TestAlertChannel(c.ctx, c.who, in.Name)
		})
}

func (a *api) mailServer() {
	revised(a, operation{"GET /alerts/mail", "get-mail-server", http.StatusOK, admin.View, "Get the mail server"},
		func(c call, _ *none) (setting.Current[alerts.MailServer], error) {
			return a.service.MailServer(c.who)
		})
	revised(a, operation{"PUT /alerts/mail", "set-mail-server", http.StatusOK, admin.Change, "Set the mail server"},
		func(c call, in *body[alerts.TypedMailServer]) (setting.Current[alerts.MailServer], error) {
			if err := a.service.SetMailServer(c.who, c.ifMatch, in.Body); err != nil {
				return setting.Current[alerts.MailServer]{}, err
			}
			return a.service.MailServer(c.who)
		})
	command(a, operation{"DELETE /alerts/mail", "remove-mail-server", http.StatusNoContent, admin.Change, "Remove the mail server"},
		func(c call, _ *none) error {
			return a.service.RemoveMailServer(c.who, c.ifMatch)
		}, takesIfMatch)
	command(a, operation{"POST /alerts/mail/test", "test-mail-server", http.StatusNoContent, admin.Change, "Test the mail server"},
		func(c call, in *body[mailTest]) error {
			return a.service.TestMailServer(c.ctx, c.who, in.Body.To)
		})
}

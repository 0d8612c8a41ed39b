package admin

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/ops/alerts"
	"launchpad/internal/store/setting"
)

// Alerts lists the alerts, newest first. A lead sees those of their teams, without where the box sent them.
func (s *Service) Alerts(who Principal) ([]alerts.Alert, error) {
	list, err := visible(who, s.alerts.List(), func(alert alerts.Alert) string { return alert.Team })
	if !who.covers(wholeAppliance) {
		for i := range list {
			list[i].Delivery = alerts.Delivery{State: alerts.NotSent}
			list[i].Others = slices.DeleteFunc(list[i].Others, func(d alerts.Delivery) bool { return d.Developer == "" })
		}
	}
	return list, err
}

// AlertSettings reads the thresholds and the webhook, which share a revision.
func (s *Service) AlertSettings(who Principal) (setting.Current[alerts.Settings], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[alerts.Settings]{}, err
	}
	return s.alerts.Settings(), nil
}

// SetThresholds says at which percentages of a limit to alert.
func (s *Service) SetThresholds(who Principal, seen setting.Revision, thresholds []int) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		before := s.alerts.Settings().Value.Thresholds
		after, err := s.alerts.SetThresholds(change, seen, thresholds)
		if err != nil {
			return err
		}
		change.Log("thresholds.update", "alerts", fromTo(Percents(before), Percents(after)))
		return nil
	})
}

// SetWebhook says where alerts go. With a blank secret it makes one, which it returns this once.
func (s *Service) SetWebhook(who Principal, seen setting.Revision, url, secret string) (made string, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return "", err
	}
	err = s.apply(who, func(change *setting.Change) (err error) {
		change.Log("webhook.update", "alerts", fromTo(s.alerts.Settings().Value.Webhook, alerts.Origin(url)))
		made, err = s.alerts.SetWebhook(change, seen, url, secret)
		return err
	})
	return made, err
}

// RemoveWebhook stops alerts to the webhook.
func (s *Service) RemoveWebhook(who Principal, seen setting.Revision) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		if before := s.alerts.Settings().Value.Webhook; before != "" {
			change.Log("webhook.update", "alerts", fromTo(before, ""))
		}
		return s.alerts.RemoveWebhook(change, seen)
	})
}

// TestWebhook sends the webhook a test event, and waits for its answer.
func (s *Service) TestWebhook(ctx context.Context, who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.alerts.Test(ctx, alerts.Delivery{})
}

// Percents writes thresholds as "80%, 100%".
func Percents(thresholds []int) string {
	texts := make([]string, len(thresholds))
	for i, percent := range thresholds {
		texts[i] = strconv.Itoa(percent) + "%"
	}
	return strings.Join(texts, ", ")
}

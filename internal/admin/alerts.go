package admin

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"launchpad/internal/ops/alerts"
)

// Percents writes thresholds as "80%, 100%".
func Percents(thresholds []int) string {
	texts := make([]string, len(thresholds))
	for i, percent := range thresholds {
		texts[i] = strconv.Itoa(percent) + "%"
	}
	return strings.Join(texts, ", ")
}

// SetThresholds says at which percentages of a limit to alert.
func (s *Service) SetThresholds(who Principal, thresholds []int) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before := Percents(s.alerts.Settings().Thresholds)
	if err := s.alerts.SetThresholds(thresholds); err != nil {
		return err
	}
	return s.audit(who, "thresholds.update", "alerts", cmp.Or(before, "none"), cmp.Or(Percents(s.alerts.Settings().Thresholds), "none"))
}

// SetWebhook says where alerts go. With a blank secret it makes one, which it returns this once.
func (s *Service) SetWebhook(who Principal, url, secret string) (made string, err error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return "", err
	}
	before := s.alerts.Settings().Webhook
	if made, err = s.alerts.SetWebhook(url, secret); err != nil {
		return "", err
	}
	return made, s.audit(who, "webhook.update", "alerts", cmp.Or(before, "none"), s.alerts.Settings().Webhook)
}

// RemoveWebhook keeps alerts to the console.
func (s *Service) RemoveWebhook(who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before := s.alerts.Settings().Webhook
	if err := s.alerts.RemoveWebhook(); err != nil || before == "" {
		return err
	}
	return s.audit(who, "webhook.update", "alerts", before, "none")
}

// Alerts lists the alerts, newest first.
func (s *Service) Alerts(who Principal) ([]alerts.Alert, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.alerts.List(), nil
}

// AlertSettings reads the thresholds and the webhook.
func (s *Service) AlertSettings(who Principal) (alerts.Settings, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return alerts.Settings{}, err
	}
	return s.alerts.Settings(), nil
}

// TestWebhook sends the webhook a test event, and waits for its answer.
func (s *Service) TestWebhook(ctx context.Context, who Principal) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.alerts.Test(ctx)
}

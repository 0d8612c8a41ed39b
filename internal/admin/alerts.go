package admin

import (
	"cmp"
	"strconv"
	"strings"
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
func (s *Service) SetThresholds(by string, thresholds []int) error {
	before := Percents(s.Alerts.Settings().Thresholds)
	if err := s.Alerts.SetThresholds(thresholds); err != nil {
		return err
	}
	return s.audit(by, "thresholds.update", "alerts", cmp.Or(before, "none"), cmp.Or(Percents(s.Alerts.Settings().Thresholds), "none"))
}

// SetWebhook says where alerts go. With a blank secret it makes one, which it returns this once.
func (s *Service) SetWebhook(by, url, secret string) (made string, err error) {
	before := s.Alerts.Settings().Webhook
	if made, err = s.Alerts.SetWebhook(url, secret); err != nil {
		return "", err
	}
	return made, s.audit(by, "webhook.update", "alerts", cmp.Or(before, "none"), s.Alerts.Settings().Webhook)
}

// RemoveWebhook keeps alerts to the console.
func (s *Service) RemoveWebhook(by string) error {
	before := s.Alerts.Settings().Webhook
	if err := s.Alerts.RemoveWebhook(); err != nil || before == "" {
		return err
	}
	return s.audit(by, "webhook.update", "alerts", before, "none")
}

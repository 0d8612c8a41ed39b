package alerts

import (
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

const (
	maxThresholds = 10
	maxPercent    = 1000 // A warning limit can be passed many times over.
	maxURL        = 2000
	minSecret     = 16
	maxSecret     = 500
	secretPrefix  = "whsec_"
)

type settings struct {
	Thresholds []int  `json:"thresholds"`
	URL        string `json:"url"`
	Key        []byte `json:"key"`
	// FirstRevision is the count of changes that the first release kept here.
	FirstRevision int `json:"revision,omitempty"`
}

var definition = setting.Definition[settings]{
	Table:         "alert_settings",
	Default:       settings{Thresholds: []int{80, 100}},
	FirstRevision: func(s settings) setting.Revision { return setting.Numbered(s.FirstRevision) },
}

const settingsKey = "settings"

// Settings is what can be shown of the settings.
type Settings struct {
	Thresholds      []int  `json:"thresholds" doc:"In percent of a limit."`
	Webhook         string `json:"webhook" doc:"The webhook's origin, or empty for none. The rest of its URL may be a secret, and is not shown."`
	WebhookRevision int    `json:"webhook_revision" doc:"Changes whenever the webhook does."`
}

// Settings returns the settings.
func (w *Watcher) Settings() setting.Current[Settings] {
	current := w.settings.Get()
	return setting.Convert(current, func(s settings) Settings {
		return Settings{Thresholds: append([]int{}, s.Thresholds...), Webhook: Origin(s.URL), WebhookRevision: current.Revision.Number()}
	})
}

// Origin is the part of a webhook's URL that can be shown. It is "" for no URL.
func Origin(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (w *Watcher) saveSettings(change *setting.Change, seen setting.Revision, s settings) error {
	if err := w.settings.Set(change, seen, s); err != nil {
		return err
	}
	change.AfterCommit(w.wakeSender)
	return nil
}

// ParseThresholds reads a list such as "50%, 80 and 100".
func ParseThresholds(typed string) ([]int, error) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;%", r) }
	thresholds := []int{}
	for word := range strings.FieldsFuncSeq(typed, isSeparator) {
		if word == "and" {
			continue
		}
		percent, err := strconv.Atoi(word)
		if err != nil {
			return nil, problem.Invalid("thresholds", "%.20q is not a whole percentage; write them like 80, 100", word)
		}
		thresholds = append(thresholds, percent)
	}
	return thresholds, nil
}

// SetThresholds says at which percentages to alert, and returns them in order. With none, there are no alerts.
func (w *Watcher) SetThresholds(change *setting.Change, seen setting.Revision, typed []int) ([]int, error) {
	percents := slices.Compact(slices.Sorted(slices.Values(typed)))
	outOfRange := func(percent int) bool { return percent < 1 || percent > maxPercent }
	if len(percents) > maxThresholds || slices.ContainsFunc(percents, outOfRange) {
		return nil, problem.Invalid("thresholds", "must be at most %d percentages, each from 1 to %d", maxThresholds, maxPercent)
	}
	s := w.settings.Get().Value
	s.Thresholds = percents
	return percents, w.saveSettings(change, seen, s)
}

// SetWebhook says where alerts go. With a blank secret it makes one, which it returns this once.
func (w *Watcher) SetWebhook(change *setting.Change, seen setting.Revision, address, secret string) (made string, err error) {
	address = strings.TrimSpace(address)
	if err := checkURL(address); err != nil {
		return "", err
	}
	secret = strings.TrimSpace(secret)
	if secret == "" {
		made = newSecret()
		secret = made
	}
	key, err := signingKey(secret)
	if err != nil {
		return "", err
	}
	s := w.settings.Get().Value
	s.URL = address
	s.Key = key
	return made, w.saveSettings(change, seen, s)
}

func checkURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(address) > maxURL {
		return problem.Invalid("url", "must start with https:// or http:// and a host, and have at most %d characters", maxURL)
	}
	return nil
}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// signingKey decodes a secret in the form of Standard Webhooks, and takes any other as it is.
func signingKey(secret string) ([]byte, error) {
	key := []byte(secret)
	if encoded, ok := strings.CutPrefix(secret, secretPrefix); ok {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return nil, problem.Invalid("secret", "must go on in base64 if it starts with %s", secretPrefix)
		}
		key = decoded
	}
	if len(key) < minSecret || len(key) > maxSecret {
		return nil, problem.Invalid("secret", "must have from %d to %d bytes, or be left blank", minSecret, maxSecret)
	}
	return key, nil
}

// RemoveWebhook stops alerts to the webhook.
func (w *Watcher) RemoveWebhook(change *setting.Change, seen setting.Revision) error {
	s := w.settings.Get().Value
	s.URL = ""
	s.Key = nil
	return w.saveSettings(change, seen, s)
}

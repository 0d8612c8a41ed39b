package alerts

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

const (
	maxThresholds = 10
	maxPercent    = 1000 // a warning limit can be passed many times over
	maxURL        = 2000
	minSecret     = 16
	maxSecret     = 500
	secretPrefix  = "whsec_"
)

type settings struct {
	Thresholds []int  `json:"thresholds"`
	URL        string `json:"url"`
	Key        []byte `json:"key"`
	Revision   int    `json:"revision,omitempty"` // of the URL and the key
}

const (
	settingsTable store.Table[settings] = "alert_settings"
	settingsKey   string                = "settings"
)

func (w *Watcher) loadSettings(tx *store.Tx) (err error) {
	var found bool
	if w.settings, found, err = settingsTable.Get(tx, settingsKey); !found {
		w.settings.Thresholds = []int{80, 100}
	}
	return err
}

// Settings is what can be shown of the settings.
type Settings struct {
	Thresholds      []int  `json:"thresholds" doc:"In percent of a limit."`
	Webhook         string `json:"webhook" doc:"The webhook's origin, or empty for none. The rest of its URL may be a secret, and is not shown."`
	WebhookRevision int    `json:"webhook_revision" doc:"Changes whenever the webhook does."`
}

// Settings returns the settings.
func (w *Watcher) Settings() Settings {
	w.mu.Lock()
	defer w.mu.Unlock()
	shown := Settings{Thresholds: append([]int{}, w.settings.Thresholds...), WebhookRevision: w.settings.Revision}
	if u, _ := url.Parse(w.settings.URL); u.Host != "" { // SetWebhook checked it
		shown.Webhook = u.Scheme + "://" + u.Host
	}
	return shown
}

func (w *Watcher) edit(change func(*settings)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.settings
	change(&s)
	if err := w.db.Update(func(tx *store.Tx) error { return settingsTable.Put(tx, settingsKey, s) }); err != nil {
		return fmt.Errorf("save alert settings: %w", err)
	}
	w.settings = s
	w.wakeSender()
	return nil
}

// ParseThresholds reads a list such as "50%, 80 and 100".
func ParseThresholds(typed string) ([]int, error) {
	thresholds := []int{}
	for word := range strings.FieldsFuncSeq(typed, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;%", r) }) {
		if percent, err := strconv.Atoi(word); err == nil {
			thresholds = append(thresholds, percent)
		} else if word != "and" {
			return nil, problem.Invalid("thresholds", "%.20q is not a whole percentage; write them like 80, 100", word)
		}
	}
	return thresholds, nil
}

// SetThresholds says at which percentages to alert. With none, there are no alerts.
func (w *Watcher) SetThresholds(percents []int) error {
	percents = slices.Compact(slices.Sorted(slices.Values(percents)))
	if n := len(percents); n > maxThresholds || n > 0 && (percents[0] < 1 || percents[n-1] > maxPercent) {
		return problem.Invalid("thresholds", "must be at most %d percentages, each from 1 to %d", maxThresholds, maxPercent)
	}
	return w.edit(func(s *settings) { s.Thresholds = percents })
}

// SetWebhook says where alerts go. With a blank secret it makes one, which it returns this once.
func (w *Watcher) SetWebhook(address, secret string) (made string, err error) {
	address, secret = strings.TrimSpace(address), strings.TrimSpace(secret)
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(address) > maxURL {
		return "", problem.Invalid("url", "must start with https:// or http:// and a host, and have at most %d characters", maxURL)
	}
	key := []byte(secret)
	if encoded, ok := strings.CutPrefix(secret, secretPrefix); ok {
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return "", problem.Invalid("secret", "must go on in base64 if it starts with %s", secretPrefix)
		}
	} else if secret == "" {
		key = make([]byte, 32)
		rand.Read(key)
		made = secretPrefix + base64.StdEncoding.EncodeToString(key)
	}
	if len(key) < minSecret || len(key) > maxSecret {
		return "", problem.Invalid("secret", "must have from %d to %d bytes, or be left blank", minSecret, maxSecret)
	}
	return made, w.edit(func(s *settings) { s.URL, s.Key, s.Revision = address, key, s.Revision+1 })
}

// RemoveWebhook keeps alerts to the console.
func (w *Watcher) RemoveWebhook() error {
	return w.edit(func(s *settings) { s.URL, s.Key, s.Revision = "", nil, s.Revision+1 })
}

package gateway

import (
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"

	"launchpad/internal/access"
	"launchpad/internal/gateway/prompt"
	"launchpad/meter"
	"launchpad/quota"
)

// Each distinct tag makes its own rollups, which are kept for good, and each conversation
// a line in reports. So a client gets maxTagValues of each kind a day. The rest count as overflowTag.
const (
	maxTagValues = 1000
	overflowTag  = "(other)"
)

// tags turns what callers say about themselves into labels.
type tags struct {
	enforcer *quota.Enforcer

	mu   sync.Mutex
	day  time.Time
	seen map[clientTag]map[string]bool
}

type clientTag struct {
	client string
	kind   meter.Dimension
}

func newTags(enforcer *quota.Enforcer) *tags {
	return &tags{enforcer: enforcer, seen: map[clientTag]map[string]bool{}}
}

// labels says who is asking. What the key pins, a header cannot change.
func (t *tags) labels(caller *access.Caller, header http.Header, now time.Time) meter.Labels {
	labels := caller.Labels()
	t.report(&labels, meter.Application, header.Get("X-Launchpad-Application"), now)
	t.report(&labels, meter.Environment, header.Get("X-Launchpad-Environment"), now)
	t.report(&labels, meter.EndUser, header.Get(caller.EndUserHeader), now)
	t.report(&labels, meter.EndUser, header.Get("X-Launchpad-End-User"), now)
	session, _ := prompt.Session(header)
	t.report(&labels, meter.Conversation, session, now)
	return labels
}

// report sets a label that is not set yet.
func (t *tags) report(labels *meter.Labels, kind meter.Dimension, reported string, now time.Time) {
	if labels[kind] != "" || reported == "" {
		return
	}
	value := cleanTag(reported)
	if t.admit(clientTag{labels[meter.Client], kind}, value, now) {
		labels[kind] = value
		return
	}
	// A tag that has limits must go on counting against them. It takes their spelling, since each other one would have rollups of its own.
	owner := quota.Owner{Scope: quota.Scope(kind.String()), Name: value}
	labels[kind] = overflowTag
	if len(t.enforcer.Limits(owner)) > 0 {
		labels[kind] = t.enforcer.Spelling(owner).Name
	}
}

// admit reports whether a value is among the first maxTagValues that the client has used today.
func (t *tags) admit(of clientTag, value string, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if day := now.Truncate(24 * time.Hour); !day.Equal(t.day) {
		t.day = day
		clear(t.seen)
	}
	if t.seen[of] == nil {
		t.seen[of] = map[string]bool{}
	}
	if len(t.seen[of]) < maxTagValues {
		t.seen[of][value] = true
	}
	return t.seen[of][value]
}

// cleanTag keeps the first access.MaxName printable characters.
func cleanTag(reported string) string {
	kept := make([]rune, 0, access.MaxName)
	for _, r := range strings.TrimSpace(reported) {
		if len(kept) == cap(kept) {
			break
		}
		if unicode.IsGraphic(r) {
			kept = append(kept, r)
		}
	}
	return strings.TrimSpace(string(kept))
}

package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// auditLimit keeps a client from flooding the audit log. An agent sends its secrets again in every turn.
type auditLimit struct {
	// logged holds when each secret was last logged, with its destination and action.
	logged *lru.Cache[string, time.Time]
	rate   *rate.Limiter
}

const (
	// auditAgainAfter is how long one secret's entry stands for its repeats.
	auditAgainAfter = 24 * time.Hour
	// A client adds up to auditBurst entries at once, and then one for each auditInterval.
	auditBurst    = 60
	auditInterval = time.Minute
	// mostNamed is how many findings a sentence names.
	mostNamed = 5
)

func newAuditLimit() auditLimit {
	logged, _ := lru.New[string, time.Time](2 * maxSecrets) // It fails only on a size below 1.
	return auditLimit{logged, rate.NewLimiter(rate.Every(auditInterval), auditBurst)}
}

// Audit logs what became of the secrets that were bound for a provider, unless it has lately logged the same.
func (s *Screen) Audit(provider string, action meter.GuardAction, findings []Finding, now time.Time) error {
	limit := s.client.audit
	keyOf := func(f Finding) string { return provider + " " + string(action) + " " + f.placeholder }
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		last, _ := limit.logged.Get(keyOf(f))
		return now.Sub(last) < auditAgainAfter
	})
	if len(findings) == 0 || !limit.rate.AllowN(now, 1) {
		return nil
	}
	err := setting.Apply(s.guard.db, "the guard", func(change *setting.Change) error {
		change.Log("secret."+string(action), s.name, fmt.Sprintf("bound for %s: %s", provider, Describe(findings)))
		return nil
	})
	if err != nil {
		return err
	}
	for _, f := range findings {
		limit.logged.Add(keyOf(f), now)
	}
	return nil
}

// Describe names the kinds and places of the first few findings.
func Describe(findings []Finding) string {
	var named []string
	for _, f := range findings {
		text := f.Kind + " in " + f.Place
		switch {
		case slices.Contains(named, text):
		case len(named) == mostNamed:
			return strings.Join(named, "; ") + "; and more"
		default:
			named = append(named, text)
		}
	}
	return strings.Join(named, "; ")
}

package console

import (
	"crypto/sha256"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"launchpad/internal/access"
	"launchpad/web/serve"
)

// Failed sign-ins are limited by source and by account. An account's allowance
// is the larger, so one source cannot lock its owner out.
const (
	sourceBurst   = 10
	sourceEvery   = 6 * time.Second
	accountBurst  = 30
	accountEvery  = 2 * time.Second
	maxAllowances = 10_000
)

// throttle slows the guessing of passwords.
type throttle struct {
	mu         sync.Mutex
	allowances *simplelru.LRU[[sha256.Size]byte, *rate.Limiter]
}

func newThrottle() *throttle {
	// NewLRU fails only for a size of 0.
	allowances, _ := simplelru.NewLRU[[sha256.Size]byte, *rate.Limiter](maxAllowances, nil)
	return &throttle{allowances: allowances}
}

// try takes one attempt from both allowances, before the password is checked,
// so that racing guesses count. It returns how long to wait if either is spent,
// and else a function that gives the attempt back.
func (t *throttle) try(remoteAddr, account string, now time.Time) (refund func(), wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	bySource := t.allowanceLocked("source "+serve.Network(remoteAddr), sourceEvery, sourceBurst).ReserveN(now, 1)
	wait = bySource.DelayFrom(now)
	if wait > 0 {
		bySource.CancelAt(now)
		return nil, wait
	}
	byAccount := t.allowanceLocked("account "+access.Fold(account), accountEvery, accountBurst).ReserveN(now, 1)
	refund = func() {
		bySource.CancelAt(now)
		byAccount.CancelAt(now)
	}
	wait = byAccount.DelayFrom(now)
	if wait > 0 {
		refund()
		return nil, wait
	}
	return refund, 0
}

func (t *throttle) allowanceLocked(name string, every time.Duration, burst int) *rate.Limiter {
	key := sha256.Sum256([]byte(name))
	allowance, ok := t.allowances.Get(key)
	if !ok {
		allowance = rate.NewLimiter(rate.Every(every), burst)
		t.allowances.Add(key, allowance)
	}
	return allowance
}

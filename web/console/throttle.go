package console

import (
	"crypto/sha256"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"launchpad/internal/access"
)

// Failed sign-ins are limited by source and by account. An account's allowance
// is the larger, so one source cannot lock its owner out.
const (
	sourceBurst, sourceEvery   = 10, 6 * time.Second
	accountBurst, accountEvery = 30, 2 * time.Second
	maxAllowances              = 10_000
)

// throttle slows the guessing of passwords.
type throttle struct {
	mu         sync.Mutex
	allowances *simplelru.LRU[[sha256.Size]byte, *rate.Limiter]
}

func newThrottle() *throttle {
	allowances, _ := simplelru.NewLRU[[sha256.Size]byte, *rate.Limiter](maxAllowances, nil) // fails only for a size of 0
	return &throttle{allowances: allowances}
}

// try takes one attempt from both allowances, before the password is checked,
// so that racing guesses count. It returns how long to wait if either is spent,
// and else a function that gives the attempt back.
func (t *throttle) try(remoteAddr, account string, now time.Time) (refund func(), wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	bySource := t.allowanceLocked("source "+network(remoteAddr), sourceEvery, sourceBurst).ReserveN(now, 1)
	if wait = bySource.DelayFrom(now); wait > 0 {
		bySource.CancelAt(now)
		return nil, wait
	}
	byAccount := t.allowanceLocked("account "+access.Fold(account), accountEvery, accountBurst).ReserveN(now, 1)
	refund = func() {
		bySource.CancelAt(now)
		byAccount.CancelAt(now)
	}
	if wait = byAccount.DelayFrom(now); wait > 0 {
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

// network is an IPv4 address, or the /64 that one IPv6 host can pick addresses from.
func network(remoteAddr string) string {
	peer, _ := netip.ParseAddrPort(remoteAddr) // what is not an IP address counts as one source
	addr := peer.Addr().Unmap()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix.String()
}

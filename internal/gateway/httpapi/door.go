package httpapi

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"launchpad/internal/gateway"
)

// Door stands before every route. It lets requests in, holds them for the moment
// of a handover, sends them on to the next daemon, or turns them away during a stop.
type Door struct {
	next http.Handler

	mu sync.Mutex
	// reopened is not nil while requests are held, and is closed when they no longer are.
	reopened   chan struct{}
	handedOver bool
	stopping   bool
	// inside counts the requests that are held, served or forwarded.
	inside int
	// emptied is closed and replaced when inside comes to 0.
	emptied chan struct{}
	// lastLeft is when that last happened, or when a hold ended.
	lastLeft time.Time
	// storeUsers has a channel for each request that may read or write the store itself, which is closed when it ends.
	storeUsers map[chan struct{}]struct{}
}

// NewDoor returns an open door to next.
func NewDoor(next http.Handler) *Door {
	return &Door{next: next, emptied: make(chan struct{}), storeUsers: map[chan struct{}]struct{}{}}
}

// UpgradePath is the route that asks for a handover. It is still being answered when that happens.
const UpgradePath = "/api/v1/upgrade"

// usesStore is false for a call to a model, which goes through the gateway's accounts and can outlast a handover.
func usesStore(r *http.Request) bool {
	callsModel := r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/v1/")
	return !callsModel && r.URL.Path != UpgradePath
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var ended chan struct{}
	if usesStore(r) {
		ended = make(chan struct{})
		defer close(ended)
	}
	handedOver, stopping := d.enter(ended)
	if stopping {
		refuseUnread(w, r, guessEndpoint(r).Codec(), gateway.ErrShutdown)
		return
	}
	defer d.leave(ended)
	r = takeForwarded(r)
	if handedOver {
		forward(w, r, time.Time{})
	} else {
		d.next.ServeHTTP(w, r)
	}
}

// enter waits while requests are held, and says what is to be done with this one. Unless the daemon is stopping, it must leave.
func (d *Door) enter(storeUser chan struct{}) (handedOver, stopping bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopping {
		return false, true
	}
	d.inside++
	for d.reopened != nil {
		reopened := d.reopened
		d.mu.Unlock()
		<-reopened
		d.mu.Lock()
	}
	if storeUser != nil {
		d.storeUsers[storeUser] = struct{}{}
	}
	return d.handedOver, false
}

func (d *Door) leave(storeUser chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.storeUsers, storeUser)
	d.inside--
	if d.inside == 0 {
		d.lastLeft = time.Now()
		close(d.emptied)
		d.emptied = make(chan struct{})
	}
}

// Hold has new requests wait, until Open or HandOver.
func (d *Door) Hold() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reopened = make(chan struct{})
}

// Open ends a Hold, and lets the requests in.
func (d *Door) Open() { d.release(false) }

// HandOver ends a Hold, and forwards every request from now on.
func (d *Door) HandOver() { d.release(true) }

func (d *Door) release(handedOver bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handedOver = handedOver
	d.lastLeft = time.Now()
	close(d.reopened)
	d.reopened = nil
}

// HasHandedOver reports whether HandOver has been called.
func (d *Door) HasHandedOver() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handedOver
}

// Stop answers new requests with an error that asks for a retry.
func (d *Door) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopping = true
}

// AwaitStoreUsers waits for the requests that may be using the store now, or until ctx ends.
func (d *Door) AwaitStoreUsers(ctx context.Context) {
	d.mu.Lock()
	users := slices.Collect(maps.Keys(d.storeUsers))
	d.mu.Unlock()
	for _, ended := range users {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

// AwaitEmpty waits until no request has been inside for as long as quiet. It reports false if ctx ends first.
func (d *Door) AwaitEmpty(ctx context.Context, quiet time.Duration) bool {
	for {
		d.mu.Lock()
		empty, emptied, left := d.inside == 0, d.emptied, quiet-time.Since(d.lastLeft)
		d.mu.Unlock()
		if empty && left <= 0 {
			return true
		}
		var quietPassed <-chan time.Time
		if empty {
			quietPassed = time.After(left)
		}
		select {
		case <-emptied:
		case <-quietPassed:
		case <-ctx.Done():
			return false
		}
	}
}

package console

import (
	"net/url"
	"sync"
	"time"
)

// flashLifetime is ample for a browser to follow a redirect.
const flashLifetime = time.Minute

// flashes carries outcomes across their redirects. They stay in memory, so a
// new key's secret is never in an address, a cookie or the store.
type flashes struct{ waiting sync.Map }

// flashKey includes the path, so that another tab's refresh cannot take the outcome.
type flashKey struct{ session, path string }

func (f *flashes) put(session string, out outcome) {
	// The address is one of the console's own, so it parses.
	next, _ := url.Parse(out.next)
	key := flashKey{session, next.Path}
	f.waiting.Store(key, &out)
	time.AfterFunc(flashLifetime, func() { f.waiting.CompareAndDelete(key, &out) })
}

func (f *flashes) take(session, path string) outcome {
	if out, ok := f.waiting.LoadAndDelete(flashKey{session, path}); ok {
		return *out.(*outcome)
	}
	return outcome{}
}

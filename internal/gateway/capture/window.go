package capture

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// Longest bounds both how long a window is open and how long its turns are kept.
const Longest = 7 * 24 * time.Hour

// Window is a time during which the turns of a client, or of one of its keys, are captured.
type Window struct {
	ID          string    `json:"id"`
	Client      string    `json:"client"`
	Key         string    `json:"key,omitempty" doc:"The ID of the one key whose turns are captured. Left out for all of the client's."`
	By          string    `json:"started_by"`
	ByHolder    bool      `json:"by_key_holder" doc:"Whether the key's holder started it, and not an administrator."`
	Until       time.Time `json:"until"`
	KeepSeconds int64     `json:"keep_seconds" doc:"How long each turn is kept."`
}

// Keep is how long each turn is kept.
func (w Window) Keep() time.Duration { return time.Duration(w.KeepSeconds) * time.Second }

// Covers reports whether the window is about a caller's requests.
func (w Window) Covers(caller *access.Caller) bool {
	return w.Client == caller.Client && (w.Key == "" || w.Key == caller.KeyID)
}

func openWindows(db *store.DB) (*setting.Setting[[]Window], error) {
	return setting.Open(db, setting.Definition[[]Window]{Table: "capture"}, "windows")
}

// Windows lists the windows that are open.
func (s *Store) Windows(now time.Time) []Window { return stillOpen(s.windows.Get().Value, now) }

func stillOpen(windows []Window, now time.Time) []Window {
	open := []Window{}
	for _, w := range windows {
		if w.Until.After(now) {
			open = append(open, w)
		}
	}
	return open
}

// Start opens a window, and returns it with its ID. It takes the place of an earlier one
// for the same requests, but an administrator's and a key holder's never replace each other.
func (s *Store) Start(change *setting.Change, w Window, now time.Time) (Window, error) {
	w.ID = strings.ToLower(rand.Text()[:10])
	others := slices.DeleteFunc(stillOpen(s.windows.Pending(change), now), func(old Window) bool {
		return old.Client == w.Client && old.Key == w.Key && old.ByHolder == w.ByHolder
	})
	return w, s.windows.Set(change, setting.Any, append(others, w))
}

// Stop closes the open windows that match, and returns them. Their turns stay.
func (s *Store) Stop(change *setting.Change, matches func(Window) bool, now time.Time) (stopped []Window, err error) {
	others := []Window{}
	for _, w := range stillOpen(s.windows.Pending(change), now) {
		if matches(w) {
			stopped = append(stopped, w)
		} else {
			others = append(others, w)
		}
	}
	if len(stopped) == 0 {
		return nil, problem.NotFound("no such capture is on")
	}
	return stopped, s.windows.Set(change, setting.Any, others)
}

// StopAll closes the windows of a store that is being restored, and reports whether any was open.
func StopAll(db *store.DB, now time.Time) (stopped bool, err error) {
	windows, err := openWindows(db)
	if err != nil || len(stillOpen(windows.Get().Value, now)) == 0 {
		return false, err
	}
	err = setting.Apply(db, access.RestoreActor, func(change *setting.Change) error {
		change.Log("capture.stop", "all clients", "")
		return windows.Reset(change, setting.Any)
	})
	return err == nil, err
}

// Terms is what the windows that cover a caller ask for together.
type Terms struct {
	Until time.Time
	Keep  time.Duration
	// ByAdmin is true if an administrator opened any of them.
	ByAdmin bool
}

// TermsFor reports whether a caller's turns are captured now, and on what terms. Every request asks, so it allocates nothing.
func (s *Store) TermsFor(caller *access.Caller, now time.Time) (terms Terms, on bool) {
	for _, w := range s.windows.Get().Value {
		if !w.Covers(caller) || !w.Until.After(now) {
			continue
		}
		on = true
		if w.Until.After(terms.Until) {
			terms.Until = w.Until
		}
		terms.Keep = max(terms.Keep, w.Keep())
		terms.ByAdmin = terms.ByAdmin || !w.ByHolder
	}
	return terms, on
}

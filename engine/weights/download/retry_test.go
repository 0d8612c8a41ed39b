package download

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAServerIsWaitedForAsLongAsItAsks(t *testing.T) {
	for name, c := range map[string]struct {
		status   int
		header   string
		failures int
		want     time.Duration
		givesUp  bool
	}{
		"the hub's limit":      {429, `RateLimit: "resolvers";r=0;t=290`, 2, 580 * time.Second, false},
		"a limit with room":    {503, `RateLimit: "api";r=499;t=290`, 1, firstDelay, false},
		"seconds":              {503, "Retry-After: 120", 1, 2 * time.Minute, false},
		"a date":               {429, "Retry-After: Sat, 01 Jan 2000 00:01:00 GMT", 1, 61 * time.Second, false},
		"too long":             {429, "Retry-After: 86400", 1, 0, true},
		"no hint":              {429, "Retry-After: soon", 7, 31750 * time.Millisecond, false},
		"a server that stays":  {500, "X: y", 99, 7750 * time.Millisecond, true},
		"a refusal, with hint": {403, "Retry-After: 5", 1, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				resp := &http.Response{StatusCode: c.status, Header: http.Header{}}
				key, value, _ := strings.Cut(c.header, ": ")
				resp.Header.Set(key, value)
				began := time.Now()
				tries := 0
				err := Retry(t.Context(), func() error {
					tries++
					if tries > c.failures {
						return nil
					}
					return newStatusError(resp, time.Now())
				})
				if time.Since(began) != c.want || (err != nil) != c.givesUp {
					t.Errorf("after %s: %v", time.Since(began), err)
				}
			})
		})
	}
}

func TestALargeFileIsAskedForInRanges(t *testing.T) {
	defer func(bytes int64) { maxRangeBytes = bytes }(maxRangeBytes)
	maxRangeBytes = 300_000
	var requests atomic.Int32
	mustFetch(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		first, last := 0, len(content)-1
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
		if int64(last-first) >= maxRangeBytes {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		requests.Add(1)
		whole(w, r)
	}))
	if requests.Load() != 4 {
		t.Errorf("it took %d requests", requests.Load())
	}
	// A mirror may know nothing of ranges.
	mustFetch(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, content) }))
}

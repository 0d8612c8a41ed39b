package provider

import (
	"net/http"
	"strings"
	"time"

	"launchpad/internal/dialect"
)

// Heed sets the RetryAfter of a retryable error to the wait that the provider's Retry-After header asks for.
func Heed(failure *dialect.Error, header http.Header, now time.Time) *dialect.Error {
	if wait, ok := askedWait(header, now); ok && failure.Retryable() {
		failure.RetryAfter = max(wait, time.Millisecond) // A RetryAfter of 0 would forbid the retry.
	}
	return failure
}

func askedWait(header http.Header, now time.Time) (time.Duration, bool) {
	after := strings.TrimSpace(header.Get("Retry-After"))
	for _, text := range []string{header.Get("Retry-After-Ms") + "ms", after + "s"} {
		if wait, err := time.ParseDuration(text); err == nil && wait >= 0 {
			return wait, true
		}
	}
	at, err := http.ParseTime(after)
	return at.Sub(now), err == nil
}

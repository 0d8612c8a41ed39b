package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

const (
	firstDelay   = 250 * time.Millisecond
	longestDelay = 30 * time.Second

	// These bound the time that is spent waiting, without a new byte, before a download ends.
	// A server that has sent a part of the file is worth waiting for longer than one that never has.
	patienceAtFirst   = 8 * time.Second
	patienceUnderWay  = 2 * time.Minute
	patienceWhenAsked = 30 * time.Minute
)

// StatusError is a server's answer other than success.
type StatusError struct {
	Status int
	// RetryAfter is how long the server asked us to wait, or 0.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status))
	if e.RetryAfter > 0 {
		text += fmt.Sprintf(", and asks for a wait of %s", e.RetryAfter)
	}
	return text
}

// spentLimit matches a policy in a RateLimit header that has no requests left, and gives the seconds until it resets.
var spentLimit = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

func newStatusError(resp *http.Response, now time.Time) *StatusError {
	e := &StatusError{Status: resp.StatusCode}
	asked := []string{resp.Header.Get("Retry-After")}
	for _, header := range resp.Header.Values("RateLimit") {
		for _, match := range spentLimit.FindAllStringSubmatch(header, -1) {
			asked = append(asked, match[1])
		}
	}
	for _, text := range asked {
		if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
			e.RetryAfter = max(e.RetryAfter, time.Duration(seconds)*time.Second)
		} else if date, err := http.ParseTime(text); err == nil {
			e.RetryAfter = max(e.RetryAfter, date.Sub(now).Truncate(time.Second)+time.Second)
		}
	}
	return e
}

// A backoff spaces the tries of one request.
type backoff struct {
	// underWay is true once the server has sent a part of the file.
	underWay bool
	delay    time.Duration
	waited   time.Duration
}

// wait returns nil when it is time to try again after err, or else the reason to give up.
func (b *backoff) wait(ctx context.Context, err error) error {
	b.delay = min(cmp.Or(2*b.delay, firstDelay), longestDelay)
	delay := b.delay
	patience := patienceAtFirst
	if b.underWay {
		patience = patienceUnderWay
	}
	if _, isLocal := errors.AsType[*fs.PathError](err); isLocal {
		return err
	}
	if status, ok := errors.AsType[*StatusError](err); ok {
		switch {
		case status.Status < 500 && status.Status != http.StatusTooManyRequests:
			return err
		case status.RetryAfter > 0:
			delay = max(delay, status.RetryAfter)
			patience = patienceWhenAsked
		case status.Status == http.StatusTooManyRequests:
			patience = patienceUnderWay
		}
	}
	b.waited += delay
	deadline, hasDeadline := ctx.Deadline()
	if b.waited > patience || hasDeadline && time.Until(deadline) < delay {
		return err
	}
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Retry calls request again for as long as the server answers that it is busy or
// failing. It does not wait for a server that cannot be reached, nor past ctx's deadline.
func Retry(ctx context.Context, request func() error) error {
	var pace backoff
	for {
		err := request()
		if _, answered := errors.AsType[*StatusError](err); !answered {
			return err
		}
		if err := pace.wait(ctx, err); err != nil {
			return err
		}
	}
}

package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"launchpad/internal/base/problem"
)

// A failed delivery is tried again after firstRetry, then after twice as long each time, up to lastRetry.
const (
	firstRetry  = time.Second
	lastRetry   = time.Hour
	giveUpAfter = 24 * time.Hour
	sendTimeout = 10 * time.Second
)

// The states of a delivery.
const (
	NoWebhook = "none"
	Pending   = "pending"
	Delivered = "delivered"
	Failed    = "failed"
)

// Delivery is how far an alert has got on its way to the webhook.
type Delivery struct {
	State    string    `json:"state" enum:"none,pending,delivered,failed"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error,omitempty" doc:"Why the last attempt failed."`
	Next     time.Time `json:"next_attempt,omitzero" required:"false"`
}

// client follows no redirect: alerts go only where an administrator said.
var client = &http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (w *Watcher) wakeSender() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

func (w *Watcher) deliver(ctx context.Context) {
	for ctx.Err() == nil {
		due, wait := w.dueAlerts(time.Now())
		for _, alert := range due {
			w.attempt(ctx, alert)
		}
		if len(due) == 0 {
			select {
			case <-time.After(wait):
			case <-w.due:
			case <-ctx.Done():
			}
		}
	}
}

// dueAlerts also returns how long it is until the next is due.
func (w *Watcher) dueAlerts(now time.Time) (due []*Alert, wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wait = lastRetry
	for _, alert := range w.alerts {
		if alert.Delivery.State != Pending {
			continue
		}
		if next := alert.Delivery.Next; next.After(now) {
			wait = min(wait, next.Sub(now))
		} else {
			due = append(due, alert)
		}
	}
	return due, wait
}

func (w *Watcher) attempt(ctx context.Context, alert *Alert) {
	err := w.send(ctx, alert.Event)
	if err != nil && ctx.Err() != nil {
		return // It is tried again after the restart.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	d := Delivery{State: Delivered, Attempts: alert.Delivery.Attempts + 1}
	switch {
	case errors.Is(err, errNoWebhook):
		d = Delivery{State: NoWebhook}
	case err != nil && time.Since(alert.Time) >= giveUpAfter:
		d.State = Failed
		d.Error = err.Error()
		w.log.Warn("gave up sending an alert to the webhook", "alert", alert.ID, "error", err)
	case err != nil:
		d.State = Pending
		d.Error = err.Error()
		d.Next = time.Now().Add(retryDelay(d.Attempts))
	}
	alert.Delivery = d
	if err := w.save([]*Alert{alert}, nil); err != nil {
		w.log.Warn("an alert's delivery was not saved, so a restart may send it again", "error", err)
	}
}

func retryDelay(attempts int) time.Duration {
	const mostDoublings = 20 // More could overflow, and would pass lastRetry anyway.
	return min(lastRetry, firstRetry<<min(attempts-1, mostDoublings))
}

var errNoWebhook = errors.New("no webhook is set")

// send posts an event, signed as Standard Webhooks specifies. Its error does not hold the URL.
func (w *Watcher) send(ctx context.Context, event Event) error {
	to := w.settings.Get().Value
	if to.URL == "" {
		return errNoWebhook
	}
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	now := time.Now()
	signer, _ := webhooks.NewWebhookRaw(to.Key) // Neither call can fail.
	signature, _ := signer.Sign(event.ID, now, body)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(webhooks.HeaderWebhookID, event.ID)
	req.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(webhooks.HeaderWebhookSignature, signature)
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}

// Test sends the webhook one event of the type "test", and waits for its answer.
func (w *Watcher) Test(ctx context.Context) error {
	if err := w.send(ctx, newEvent("test", "This is a test of Launchpad's alerts.", time.Now())); err != nil {
		return problem.Conflict("", "the test was not delivered: %v", err)
	}
	return nil
}

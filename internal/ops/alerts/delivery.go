package alerts

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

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
	NotSent   = "none"
	Pending   = "pending"
	Delivered = "delivered"
	Failed    = "failed"
)

// Delivery is how far an alert has got on its way to a channel, to a developer, or else to the webhook.
type Delivery struct {
	Channel   string    `json:"channel,omitempty"`
	Developer string    `json:"developer,omitempty" doc:"An e-mail address."`
	State     string    `json:"state" enum:"none,pending,delivered,failed"`
	Attempts  int       `json:"attempts"`
	Error     string    `json:"error,omitempty" doc:"Why the last attempt failed."`
	Next      time.Time `json:"next_attempt,omitzero" required:"false"`
}

// Destination names where the delivery goes.
func (d Delivery) Destination() string { return cmp.Or(d.Channel, d.Developer, "The webhook") }

// lane is what sends one alert at a time. Lanes do not wait for each other, so a receiver that hangs delays no other.
type lane struct {
	channel    string
	developers bool
}

func (d Delivery) lane() lane { return lane{channel: d.Channel, developers: d.Developer != ""} }

// errNoDestination is the error for a webhook, channel or mail server that is not set, or no longer.
var errNoDestination = errors.New("nothing is set to receive it")

func (w *Watcher) wakeSender() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

func (w *Watcher) deliver(ctx context.Context) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for ctx.Err() == nil {
		wait := w.startDueAttempts(ctx, &attempts, time.Now())
		select {
		case <-time.After(wait):
		case <-w.due:
		case <-ctx.Done():
		}
	}
}

// startDueAttempts starts the oldest due delivery of each free lane. It returns how long it is until another is due.
func (w *Watcher) startDueAttempts(ctx context.Context, attempts *sync.WaitGroup, now time.Time) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	wait := lastRetry
	for _, alert := range w.alerts {
		for _, delivery := range alert.deliveries() {
			if delivery.State != Pending || w.busy[delivery.lane()] {
				continue
			}
			if delivery.Next.After(now) {
				wait = min(wait, delivery.Next.Sub(now))
				continue
			}
			w.busy[delivery.lane()] = true
			attempts.Go(func() { w.attempt(ctx, alert, delivery) })
		}
	}
	return wait
}

// attempt sends an alert once. No other goroutine changes delivery while its lane is busy.
func (w *Watcher) attempt(ctx context.Context, alert *Alert, delivery *Delivery) {
	err := w.send(ctx, *delivery, alert.Event)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.busy, delivery.lane())
	w.wakeSender()
	if err != nil && ctx.Err() != nil {
		return // It is tried again after the restart.
	}
	*delivery = delivery.after(err, time.Since(alert.Time))
	if delivery.State == Failed {
		w.Log.Warn("gave up sending an alert", "alert", alert.ID, "to", delivery.Destination(), "error", err)
	}
	if err := w.save([]*Alert{alert}, nil); err != nil {
		w.Log.Warn("an alert's delivery was not saved, so a restart may send it again", "error", err)
	}
}

// after returns the delivery as it stands after one more attempt, for an alert of the given age.
func (d Delivery) after(err error, age time.Duration) Delivery {
	next := Delivery{Channel: d.Channel, Developer: d.Developer, State: Delivered, Attempts: d.Attempts + 1}
	switch {
	case errors.Is(err, errNoDestination):
		next.State = NotSent
		next.Attempts = 0
	case err != nil && age >= giveUpAfter:
		next.State = Failed
		next.Error = err.Error()
	case err != nil:
		next.State = Pending
		next.Error = err.Error()
		next.Next = time.Now().Add(retryDelay(next.Attempts))
	}
	return next
}

func retryDelay(attempts int) time.Duration {
	const mostDoublings = 20 // More could overflow, and would pass lastRetry anyway.
	return min(lastRetry, firstRetry<<min(attempts-1, mostDoublings))
}

func (w *Watcher) send(ctx context.Context, to Delivery, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch {
	case to.Channel != "":
		return w.sendToChannel(ctx, to.Channel, event)
	case to.Developer != "":
		return w.sendMail(ctx, []string{to.Developer}, event, developerPage)
	}
	webhook := w.settings.Get().Value
	if webhook.URL == "" {
		return errNoDestination
	}
	return w.postToWebhook(ctx, webhook.URL, webhook.Key, event)
}

// Test sends one event of the type "test" where a delivery would go, and waits for the answer.
func (w *Watcher) Test(ctx context.Context, to Delivery) error {
	if err := w.send(ctx, to, testEvent()); err != nil {
		return problem.Conflict("", "the test was not delivered: %v", err)
	}
	return nil
}

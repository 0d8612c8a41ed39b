package alerts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/quota/quotatest"
)

// rig is a watcher of one client's limit of 100 tokens a day. Its webhook is in memory.
type rig struct {
	*Watcher
	t      *testing.T
	db     *store.DB
	ledger *meter.Ledger
	vault  Vault
	stop   func()

	mu     sync.Mutex
	status int
	got    []*http.Request
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, db: storetest.New(t), stop: func() {}, status: http.StatusOK}
		client.Transport = r
		r.vault = must(provider.Open(r.db, t.TempDir()))
		r.ledger = must(meter.Open(r.db, slog.New(slog.DiscardHandler), time.UTC))
		t.Cleanup(func() { r.stop(); _ = r.ledger.Close() })
		r.restart()
		limit := must(quota.TypedLimit{Dimension: "tokens", Window: "day", Amount: "100"}.Parse())
		must(0, quotatest.SetLimits(r.db, r.Enforcer, quota.Owner{Scope: quota.Client, Name: "ci"}, []quota.Limit{limit}, time.Now()))
		test(r)
	})
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == hangingHost {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got = append(r.got, req)
	if r.status == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: r.status, Header: http.Header{"Location": {"/elsewhere"}}, Body: http.NoBody}, nil
}

func (r *rig) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *rig) restart() {
	r.stop()
	r.Watcher = must(Open(r.db, Deps{
		Enforcer: must(quota.Open(r.db, r.ledger, time.UTC, time.Now())), Vault: r.vault,
		Audience:   func(quota.Owner, time.Time) (string, []string) { return "Payments", nil },
		ConsoleURL: "https://box", Zone: time.UTC, Log: slog.New(slog.DiscardHandler),
	}))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (r *rig) use(tokens int64) {
	claim := quota.Claim{Labels: meter.Labels{meter.Client: "ci"}, Prompt: tokens, Final: true, Choices: 1}
	if h, err := r.Enforcer.Hold(claim, time.Now()); err == nil {
		row := &meter.Row{ID: meter.NewID(h.At), Labels: claim.Labels, Outcome: meter.Answered}
		row.Price(pricing.Tokens{Fresh: tokens}, meter.Computed)
		must(0, r.Enforcer.Settle(h, row, time.Now()))
	}
	synctest.Wait()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) wants(want string) {
	r.t.Helper()
	var got []string
	for _, alert := range r.List() {
		got = append(got, fmt.Sprint(alert.Threshold, " ", alert.Delivery.State))
	}
	if strings.Join(got, ", ") != want {
		r.t.Errorf("the alerts are %q, want %q", got, want)
	}
}

func TestOnlyASpentLimitAlertsAtAHundredPercent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.use(2)
		r.use(99)
		r.use(500)
		r.wants("")
		r.use(60)
		r.use(60)
		r.wants("100 none")

		raised := must(quota.TypedLimit{Dimension: "tokens", Window: "day", Amount: "160"}.Parse())
		must(0, quotatest.SetLimits(r.db, r.Enforcer, quota.Owner{Scope: quota.Client, Name: "ci"}, []quota.Limit{raised}, time.Now()))
		r.use(60)
		r.wants("100 none")
		r.use(60)
		r.wants("100 none, 100 none")
	})
}

func TestEachThresholdAlertsOnceInAPeriod(t *testing.T) {
	withRig(t, func(r *rig) {
		must(0, r.SetThresholds([]int{80, 50, 100}))
		r.use(49)
		r.wants("")
		r.use(31)
		r.use(1)
		r.restart()
		r.use(1)
		r.wants("80 none, 50 none")
		r.use(19) // refused, at 82 of 100
		r.wants("100 none, 80 none, 50 none")
		r.use(18)
		pass(24 * time.Hour)
		r.use(50)
		r.wants("50 none, 100 none, 80 none, 50 none")
		pass(keepFor + time.Hour)
		r.use(50)
		r.restart()
		r.wants("50 none")
	})
}

func TestWhatPassedAThresholdUnwatchedAlertsAtTheStart(t *testing.T) {
	withRig(t, func(r *rig) {
		r.stop()
		r.use(90)
		r.restart()
		r.wants("80 none")
	})
}

func TestADeliveryIsSignedAndRetriedAcrossARestart(t *testing.T) {
	withRig(t, func(r *rig) {
		secret := must(r.SetWebhook(" http://127.0.0.1/hook/token ", ""))
		r.answer(http.StatusFound)
		r.use(80)
		pass(7 * time.Second)
		r.wants("80 pending")
		r.restart()
		r.answer(http.StatusNoContent)
		pass(8 * time.Second)
		r.wants("80 delivered")
		last := r.got[len(r.got)-1]
		body := must(io.ReadAll(last.Body))
		if err := must(webhooks.NewWebhook(secret)).Verify(body, last.Header); err != nil || !strings.Contains(string(body), `Client \"ci\" has reached 80%`) {
			t.Errorf("%v: %s", err, body)
		}
		r.restart()
		pass(time.Hour)
		if len(r.got) != 5 || r.got[0].Header.Get("Webhook-Id") != last.Header.Get("Webhook-Id") {
			t.Errorf("there were %d attempts, or their ids differ", len(r.got))
		}
	})
}

func TestADeliveryIsGivenUpAfterADayAndKeepsTheURLSecret(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.SetWebhook("http://user:token@127.0.0.1/hook/token", "a secret of our own"))
		r.answer(0)
		r.use(80)
		pass(giveUpAfter + lastRetry)
		r.wants("80 failed")
		if shown := fmt.Sprint(r.List()[0].Delivery, r.Settings().Value, r.Test(r.t.Context(), Delivery{})); strings.Contains(shown, "token") {
			t.Error(shown)
		}
	})
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	withRig(t, func(r *rig) {
		if got := fmt.Sprint(must(ParseThresholds(" 50%,80 % and 100"))); got != "[50 80 100]" {
			t.Error(got)
		}
		refused := func(field string) func(any, error) {
			return func(_ any, err error) {
				if err == nil || !strings.HasPrefix(err.Error(), field+":") {
					t.Errorf("%s: got %v", field, err)
				}
			}
		}
		refused("thresholds")(ParseThresholds("0.8"))
		refused("thresholds")(nil, r.SetThresholds([]int{0}))
		refused("url")(r.SetWebhook("localhost/hook", ""))
		refused("secret")(r.SetWebhook("http://127.0.0.1/", "short"))
		refused("secret")(r.SetWebhook("http://127.0.0.1/", "whsec_not base64 at all!"))
	})
}

func (r *rig) SetThresholds(percents []int) error {
	_, err := settingtest.Make(r.db, func(change *setting.Change) ([]int, error) {
		return r.Watcher.SetThresholds(change, setting.Any, percents)
	})
	return err
}

func (r *rig) SetWebhook(address, secret string) (string, error) {
	return settingtest.Make(r.db, func(change *setting.Change) (string, error) {
		return r.Watcher.SetWebhook(change, setting.Any, address, secret)
	})
}

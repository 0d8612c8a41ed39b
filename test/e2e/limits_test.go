package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestASpentLimitStopsTheClientAtOnce(t *testing.T) {
	b := newBox(t, richReply)
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	for _, window := range []string{"hour", "day", "month"} {
		b.Limit("ci", window, "0.00024")
		r := b.post(messagesPath, turn("hi", 100, true))
		want(t, r, http.StatusTooManyRequests, "rate_limit_error", `client \"ci\"`, "cost limit of $0.00024 per "+window, "resets at")
		equal(t, "x-should-retry", r.Header.Get("X-Should-Retry"), "false")
		if wait, _ := strconv.Atoi(r.Header.Get("Retry-After")); wait < 1 {
			t.Errorf("Retry-After is %q", r.Header.Get("Retry-After"))
		}
		want(t, b.post(chatPath, turn("hi", 100, true)), http.StatusTooManyRequests, "insufficient_quota")
	}
	equal(t, "requests", b.Usage("ci").Requests, 1)
	want(t, b.Do(http.MethodPost, messagesPath, b.Client("other"), turn("hi", 100, true)), http.StatusOK)
}

// spendAll uses every token that the request allows.
func spendAll(r enginetest.Request) enginetest.Reply {
	return enginetest.Reply{Usage: usage(enginetest.Tokens(r.Body), 0, gjson.GetBytes(r.Body, "max_tokens").Int()*max(1, gjson.GetBytes(r.Body, "n").Int()))}
}

func (b *box) race(n int, path, body string) map[int]int {
	var mu sync.Mutex
	var racing sync.WaitGroup
	statuses := map[int]int{}
	for range n {
		racing.Go(func() {
			status := b.post(path, body).Status
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	racing.Wait()
	return statuses
}

func TestAThousandRacingRequestsOvershootByNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true}, "    max_concurrency: 64")
	b.engine.Script(spendAll)
	b.Limit("ci", "month", "0.05")
	statuses := b.race(1000, messagesPath, turn("hi", 1000, true))
	used := b.Usage("ci")
	spent := decimal.RequireFromString(used.Cost)
	left := decimal.RequireFromString("0.05").Sub(spent)
	if left.IsNegative() || left.GreaterThanOrEqual(spent.Div(decimal.NewFromInt(used.Requests))) {
		t.Errorf("%s is left after %+v", left, used)
	}
	equal(t, "answered", statuses[http.StatusOK], int(used.Requests))
	equal(t, "refused", statuses[http.StatusTooManyRequests], 1000-int(used.Requests))
}

func TestHugeOutputCapsDoNotLockAClientOut(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 10")
	for _, dollars := range []string{"1", "0.01"} {
		b.Limit("ci", "month", dollars)
		equal(t, "answered under $"+dollars, b.race(10, messagesPath, turn("hi", 128_000, true))[http.StatusOK], 10)
	}
}

func TestTheOutputCapIsLoweredToWhatIsLeft(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true})
	b.engine.Script(spendAll)
	b.Limit("ci", "month", "0.012")
	r := b.post(chatPath, strings.Replace(turn("hi", 128_000, false), "{", `{"n":2,`, 1))
	want(t, r, http.StatusOK)
	lowered := b.sent().Get("max_tokens")
	equal(t, "the header", r.Header.Get("X-Launchpad-Max-Tokens-Lowered"), lowered.Raw)
	if spent := b.Usage("ci").Cost; lowered.Int() < 9900 || !strings.HasPrefix(spent, "0.0119") && spent != "0.012" {
		t.Errorf("the cap was %s, and $%s is spent", lowered.Raw, spent)
	}
}

func TestARequestWithNoCapGetsOneUnderALimit(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	uncapped := `{"model":"coder","messages":[{"role":"user","content":"hi"}]}`
	want(t, b.post(chatPath, uncapped), http.StatusOK)
	equal(t, "a cap with no limit", b.sent().Get("max_tokens").Exists(), false)
	b.Limit("ci", "month", "100")
	want(t, b.post(chatPath, uncapped), http.StatusOK)
	equal(t, "a cap under a limit", b.sent().Get("max_tokens").Exists(), true)
}

func (b *box) limit(args ...string) { b.Run(append([]string{"limit"}, args...)...) }

func TestRateLimitHeadersFollowTheDialect(t *testing.T) {
	b := newBox(t, richReply)
	equal(t, "a header with no limit", b.post(chatPath, turn("hi", 100, false)).Header.Get("X-Ratelimit-Limit-Requests"), "")
	b.limit("set", "client", "ci", "--requests", "3", "--per", "month")
	b.limit("set", "appliance", "--tokens", "1,000,000", "--per", "month")
	b.limit("set", "client", "ci", "--cost", "1", "--per", "month")

	h := b.post(messagesPath, turn("hi", 100, true)).Header
	equal(t, "requests", h.Get("Anthropic-Ratelimit-Requests-Remaining")+" of "+h.Get("Anthropic-Ratelimit-Requests-Limit"), "1 of 3")
	_, err := time.Parse(time.RFC3339, h.Get("Anthropic-Ratelimit-Tokens-Reset"))
	must(t, err)
	for _, status := range []int{http.StatusOK, http.StatusTooManyRequests} {
		r := b.post(chatPath, turn("hi", 100, false))
		want(t, r, status)
		equal(t, "left", r.Header.Get("X-Ratelimit-Remaining-Requests")+" "+r.Header.Get("X-Ratelimit-Remaining-Tokens")+" "+r.Header.Get("X-Launchpad-Cost-Remaining"), "0 969820 0.99928")
		_, err := time.ParseDuration(r.Header.Get("X-Ratelimit-Reset-Requests"))
		must(t, err)
	}
	r := b.post("/v1/responses", `{"model":"coder","input":"hi"}`)
	want(t, r, http.StatusTooManyRequests, "usage_limit_reached", "resets_at")
	equal(t, "the limit", r.Header.Get("X-Ratelimit-Limit-Requests"), "3")
}

func TestACallerSeesOnlyItsOwnUsageAndLimits(t *testing.T) {
	b := newBox(t, richReply)
	other := b.Client("other")
	b.Limit("ci", "month", "1")
	b.Limit("other", "month", "2")
	b.limit("set", "appliance", "--requests", "9", "--per", "month")
	b.limit("set", "appliance", "--requests", "8", "--per", "month", "--target", "egress")
	b.limit("set", "user", "other", "--requests", "7", "--per", "month")
	for _, key := range []string{b.key, other, other} {
		want(t, b.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)), http.StatusOK)
	}
	r := b.Do(http.MethodGet, "/v1/usage?client=other", b.key, nil)
	equal(t, "usage and limits", r.Get("[client,month.requests,month.estimated_cost,limits.#.used,limits.#.held,limits.#.remaining]").Raw,
		`["ci",1,"0.00024",["3","0.00024"],["0","0"],["6","0.99976"]]`)
	if strings.Contains(r.Body, "other") || r.Get("limits.1.resets_at").Time().Day() != 1 {
		t.Error(r.Body)
	}
	want(t, b.Do(http.MethodGet, "/v1/usage", "", nil), http.StatusUnauthorized)
}

func TestACallerCannotTagItsWayOutOfALimit(t *testing.T) {
	b := newBox(t, richReply)
	b.limit("set", "environment", "Staging", "--requests", "1", "--per", "month")
	want(t, b.post(chatPath, turn("hi", 9, false), "X-Launchpad-Environment", "STAGING"), http.StatusOK)
	want(t, b.post(chatPath, turn("hi", 9, false), "X-Launchpad-Environment", "staging"), http.StatusTooManyRequests, `environment \"Staging\"`)
	b.key = strings.TrimSpace(b.Run("key", "create", "ci", "--environment", "staging"))
	want(t, b.post(chatPath, turn("hi", 9, false), "X-Launchpad-Environment", "production"), http.StatusTooManyRequests)
}

func TestHangUpsLeaveNothingHeld(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Hang: true}}, "    max_concurrency: 10")
	b.Limit("ci", "month", "25")
	ctx, hangUp := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	for range 10 {
		asking.Go(func() { _, _ = b.Open(ctx, http.MethodPost, messagesPath, b.key, turn("hi", 128_000, true)) })
	}
	limitStatus := func() gjson.Result { return b.Do(http.MethodGet, "/v1/usage", b.key, nil).Get("limits.0") }
	harness.Eventually(t, "all ten are held", func() bool { return limitStatus().Get("held").Float() > 0.76 })
	equal(t, "used while held", limitStatus().Get("used").Str, "0")
	hangUp()
	asking.Wait()
	harness.Eventually(t, "nothing is held", func() bool { return limitStatus().Get("held").Str == "0" })
}

func TestTheCommandLineRunsAClientsWholeLife(t *testing.T) {
	b := newBox(t, richReply)
	asks := func(status int) harness.Response {
		t.Helper()
		r := b.post(messagesPath, turn("hi", 100, true))
		want(t, r, status)
		return r
	}
	b.Run("team", "create", "R&D / ops")
	b.limit("default", "set", "--requests", "1", "--per", "month")
	b.Run("client", "create", "a/b", "--team", "r&d / ops", "--models", "coder")
	key := gjson.Parse(b.Run("key", "create", "a/b", "--user", "u", "--expires", "30d", "--json"))
	b.key = key.Get("secret").Str
	asks(http.StatusOK)
	asks(http.StatusTooManyRequests)
	b.limit("raise", "client", "a/b", "--by", "1")
	asks(http.StatusOK)
	b.limit("enforce", "off")
	equal(t, "the header", asks(http.StatusOK).Header.Get("X-Launchpad-Enforcement"), "off")
	if list := b.Run("limit", "list"); !strings.Contains(list, "raised by 1 until") || !strings.Contains(list, "Enforcement is OFF") {
		t.Error(list)
	}
	b.limit("enforce", "on")
	b.limit("end-raise", "client", "a/b")
	equal(t, "used", gjson.Get(b.Run("limit", "list", "client", "a/b", "--json"), "limits.0.used").Str, "3")
	asks(http.StatusTooManyRequests)
	b.limit("remove", "client", "a/b")

	equal(t, "settings", gjson.Get(b.Run("client", "set", "a/b", "--models", "", "--json"), "[team,models]").Raw, `["R&D / ops",[]]`)
	b.Run("client", "suspend", "a/b")
	asks(http.StatusForbidden)
	b.Run("client", "resume", "a/b")
	b.key = strings.TrimSpace(b.Run("key", "rotate", key.Get("id").Str))
	asks(http.StatusOK)
	b.Run("key", "revoke", key.Get("id").Str)
	asks(http.StatusUnauthorized)
	b.Run("client", "delete", "a/b")
	b.Run("team", "delete", "R&D / ops")
	equal(t, "history", b.Usage("a/b").Requests, 4)
	for _, args := range [][]string{{"client", "craete", "x"}, {"limit", "set", "client", "nobody", "--cost", "1", "--per", "day"}, {"limit", "set", "client", "ci", "--cost", "1"}} {
		if out, err := b.Command(args...).CombinedOutput(); err == nil {
			t.Errorf("%q succeeded: %s", args, out)
		}
	}
}

func TestAnAlertReachesTheWebhookAfterItFailedOnce(t *testing.T) {
	b := newBox(t, richReply)
	var calls atomic.Int64
	bodies := make(chan []byte, 1)
	var verifier atomic.Pointer[webhooks.Webhook]
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if calls.Add(1) == 1 || verifier.Load().Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			bodies <- body
		}
	}))
	defer receiver.Close()
	hook, err := webhooks.NewWebhook(strings.TrimSpace(b.Run("alert", "webhook", receiver.URL)))
	must(t, err)
	verifier.Store(hook)
	b.Run("alert", "thresholds", "50%")
	b.limit("set", "client", "ci", "--requests", "2", "--per", "month", "--action", "warn")
	b.race(3, messagesPath, turn("hi", 100, true))
	harness.Eventually(t, "the alert is delivered", func() bool { return strings.Contains(b.Run("alert", "list"), "delivered") })
	equal(t, "the alert", gjson.GetBytes(<-bodies, "[type,threshold,limit.name]").Raw, `["limit.threshold",50,"ci"]`)
	equal(t, "attempts", b.Admin(http.MethodGet, "/alerts", nil).Get("alerts.#.delivery.attempts").Raw, "[2]")
	equal(t, "the warning", b.post(chatPath, turn("hi", 9, false)).Header.Get("X-Launchpad-Limit-Warning"), "client requests limit of 2 per month is used up")
}

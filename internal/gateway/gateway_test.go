package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/internal/access"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/quota/quotatest"
)

// box is a gateway over real parts, with the models "coder" and "spare" on fake engines.
type box struct {
	t             *testing.T
	db            *store.DB
	gateway       *Gateway
	engine, spare *enginetest.Engine
	header        http.Header
	rows          chan *meter.Row
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var engineOptions = enginetest.Options{ContextTokens: 32_768, Tokenize: true}

func newBox(t *testing.T) *box { return newBoxOn(t, enginetest.New(t, engineOptions)) }

// newBoxOn is a box whose "coder" is on the given engine.
func newBoxOn(t *testing.T, coder *enginetest.Engine) *box {
	b := &box{t: t, engine: coder, spare: enginetest.New(t, engineOptions), header: http.Header{}, rows: make(chan *meter.Row, 100)}
	db := storetest.New(t)
	b.db = db
	log := slog.New(slog.DiscardHandler)
	fleet := must(engine.NewFleet(engine.Options{StateDir: t.TempDir(), Log: log}))
	t.Cleanup(fleet.Close)
	specs := []engine.Spec{{Name: "coder", Engine: driver.Attached, URL: b.engine.URL, MaxConcurrency: 1}, {Name: "spare", Engine: driver.Attached, URL: b.spare.URL}}
	if err := fleet.Apply(specs); err != nil {
		t.Fatal(err)
	}
	for _, model := range fleet.Models() {
		must(model.Ready(t.Context()))
	}

	deps := Deps{
		Log:       log,
		Ledger:    must(meter.Open(db, log, time.UTC)),
		Book:      must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{})))),
		Providers: must(provider.Open(db, t.TempDir())),
		Cache:     must(cache.Open(db)),
		Lifetime:  t.Context(),
		Memory:    64 << 20,
	}
	t.Cleanup(func() { _ = deps.Ledger.Close() })
	deps.Ledger.OnCommit(func(row *meter.Row) { b.rows <- row })
	deps.Router = must(route.Open(db, fleet, deps.Providers))
	deps.Book.SetResolver(deps.Router.PriceKey)
	deps.Enforcer = must(quota.Open(db, deps.Ledger, time.UTC, time.Now()))
	b.gateway = New(deps)
	return b
}

func (b *box) incoming(body string) Incoming {
	caller := &access.Caller{Client: "ci", Weight: 1, Salt: "salt"}
	return Incoming{Endpoint: endpoint.Chat, Caller: caller, Header: b.header, Body: []byte(body), Traffic: meter.Production}
}

// served is an answer, and the request's own row.
type served struct {
	*httptest.ResponseRecorder
	row *meter.Row
}

func (b *box) serve(body string) served { return b.serveUntil(b.t.Context(), body) }

func (b *box) serveUntil(ctx context.Context, body string) served {
	w := httptest.NewRecorder()
	b.gateway.Serve(ctx, w, b.incoming(body))
	return served{w, <-b.rows}
}

// limit gives the client a daily hard cap.
func (b *box) limit(dollars string) {
	limit := must(quota.TypedLimit{Dimension: "cost", Window: "day", Amount: dollars}.Parse())
	if err := quotatest.SetLimits(b.db, b.gateway.enforcer.Enforcer, quota.Owner{Scope: quota.Client, Name: "ci"}, []quota.Limit{limit}, time.Now()); err != nil {
		b.t.Fatal(err)
	}
}

func turn(text string, maxTokens int, stream bool) string {
	return fmt.Sprintf(`{"model":"coder","max_tokens":%d,"stream":%t,"messages":[{"role":"user","content":%q}]}`, maxTokens, stream, text)
}

func words(n int) []string { return slices.Repeat([]string{"word"}, n) }

func TestEveryWayOutLeavesOneRowAndHoldsNothing(t *testing.T) {
	broken := enginetest.Reply{Status: http.StatusInternalServerError}
	for name, c := range map[string]struct {
		body    string
		replies []enginetest.Reply
		status  int
		outcome meter.Outcome
	}{
		"an answer":        {turn("hi", 10, true), nil, http.StatusOK, meter.Answered},
		"bad JSON":         {"{", nil, http.StatusBadRequest, meter.Refused},
		"an unknown model": {`{"model":"x","messages":[{"role":"user","content":"hi"}]}`, nil, http.StatusNotFound, meter.Refused},
		"too dear":         {turn("hi", 30_000, true), nil, http.StatusTooManyRequests, meter.Refused},
		"a refusal":        {turn("hi", 10, true), []enginetest.Reply{{Status: http.StatusBadRequest}}, http.StatusBadRequest, meter.Refused},
		"one failure":      {turn("hi", 10, true), []enginetest.Reply{broken}, http.StatusOK, meter.Answered},
		"two failures":     {turn("hi", 10, true), []enginetest.Reply{broken, broken}, http.StatusBadGateway, meter.Failed},
		"a cut stream":     {turn("hi", 10, true), []enginetest.Reply{{Cut: true}}, http.StatusOK, meter.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.limit("0.001")
			b.engine.Queue(c.replies...)
			got := b.serve(c.body)
			if got.Code != c.status || got.row.Outcome != c.outcome || len(b.rows) != 0 {
				t.Errorf("got %d, %s and %d more rows: %s", got.Code, got.row.Outcome, len(b.rows), got.Body)
			}
			if id := got.Header().Get("Request-Id"); id != got.row.ID.String() {
				t.Errorf("the answer names row %s, and not %s", id, got.row.ID)
			}
			status := must(b.gateway.enforcer.Statuses(time.Now(), quota.Owner{Scope: quota.Client, Name: "ci"}))[0]
			running, _ := b.gateway.upstreams.Queue("coder").Depth()
			memoryFree := b.gateway.memory.Reserve("ci").Fits(32 << 20)
			if !status.Held.IsZero() || !status.Used.Equal(got.row.Cost) || running != 0 || !memoryFree {
				t.Errorf("held %s, used %s, %d running, memory free %v", status.Held, status.Used, running, memoryFree)
			}
		})
	}
}

func TestAHangUpStopsTheModelAndPaysForThePrompt(t *testing.T) {
	b := newBox(t)
	ctx, hangUp := context.WithCancel(t.Context())
	b.engine.Script(func(enginetest.Request) enginetest.Reply {
		hangUp()
		return enginetest.Reply{Hang: true}
	})
	row := b.serveUntil(ctx, turn("hello", 10, true)).row
	if row.Outcome != meter.Cancelled || row.HTTPStatus != 499 || row.Tokens.Fresh == 0 || row.Tokens.Output != 0 {
		t.Errorf("got %+v", row)
	}
}

func TestAPreviewAndACountSendAndRecordNothing(t *testing.T) {
	b := newBox(t)
	body := turn("a prompt of some length", 10, false)
	preview := must(b.gateway.Preview(t.Context(), b.incoming(body)))
	count := must(b.gateway.CountTokens(t.Context(), b.incoming(body)))
	if !preview.Counted || preview.Tokens != count || len(b.engine.Requests()) != 0 || len(b.rows) != 0 {
		t.Errorf("previewed %+v, counted %d, sent %d, recorded %d", preview, count, len(b.engine.Requests()), len(b.rows))
	}
	if row := b.serve(body).row; row.Tokens.Prompt() != count {
		t.Errorf("counted %d, and then used %+v", count, row.Tokens)
	}
}

func TestAQuestionOfOurOwnIsOverheadThatNoLimitCounts(t *testing.T) {
	b := newBox(t)
	b.limit("0")
	b.spare.Queue(enginetest.Reply{Text: []string{"2"}, Usage: &enginetest.Usage{Prompt: 100, Completion: 1}})
	question := Question{Purpose: "classifier", Model: "spare", Prompt: "Rate this.", MaxTokens: 5, Limit: time.Minute}
	reply := must(b.gateway.Ask(t.Context(), b.incoming(""), question))
	row := <-b.rows
	if reply.Text != "2" || !row.Own || row.Overhead.String() != "0.0000156" || !row.Cost.IsZero() {
		t.Errorf("got %+v and %+v", reply, row)
	}
}

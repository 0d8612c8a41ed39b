//go:build agents

package engines

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/test/harness"
)

// window is that of every model here. Each has a token for each byte.
const window = 8192

// greedy keeps a model with random weights from ending its answer by chance.
const greedy = `"temperature":0`

// A contract is what Launchpad promises of any engine, tried on a daemon whose model is named coder.
type contract struct {
	daemon *harness.Daemon
	// reportsCache is false for an engine that does not count cached tokens.
	reportsCache bool
	// countsTokens is false for an engine with no tokenizer to ask.
	countsTokens bool
	// endless is a prompt whose answer goes on for hundreds of tokens.
	endless string
}

func (c contract) run(t *testing.T) {
	t.Run("the window is known", c.windowIsKnown)
	t.Run("every dialect is answered and metered", c.everyDialectIsMetered)
	t.Run("a prompt that fits is served, and one that does not is refused", c.windowIsKept)
	t.Run("a cost limit is reached, and never passed", c.costLimitHolds)
	if c.countsTokens {
		t.Run("a count agrees with the answer's", c.countAgrees)
	}
	if c.reportsCache {
		t.Run("a cache is read by its own client only", c.cacheIsPrivate)
	}
	// Ollama 0.24.0 can deadlock when a client leaves a fast stream, so the engine is killed next.
	t.Run("a client that leaves pays, and frees its slot", c.abortIsPaid)
	t.Run("a request outlives a crash", c.crashIsSurvived)
}

func (c contract) status() gjson.Result {
	return gjson.Parse(c.daemon.Admin(http.MethodGet, "/models/coder", nil).Body)
}

func (c contract) ask(t *testing.T, key, prompt string) harness.Response {
	t.Helper()
	answer := c.daemon.Do(http.MethodPost, harness.Chat.Path, key, harness.Chat.Body(harness.Ask{Prompt: prompt, MaxTokens: 4}))
	if !harness.Chat.Succeeded(answer) {
		t.Fatalf("got %d %s", answer.Status, answer.Body)
	}
	return answer
}

func (c contract) windowIsKnown(t *testing.T) {
	if got := c.status().Get("context_tokens").Int(); got != window {
		t.Errorf("it is %d", got)
	}
}

func (c contract) everyDialectIsMetered(t *testing.T) {
	key := c.daemon.Client("dialects")
	for _, dialect := range harness.Dialects {
		for _, stream := range []bool{false, true} {
			before := c.daemon.Usage("dialects")
			answer := c.daemon.Do(http.MethodPost, dialect.Path, key, dialect.Body(harness.Ask{Prompt: c.endless, MaxTokens: 6, Stream: stream, Fields: greedy}))
			after := c.daemon.Usage("dialects")
			input := after.Fresh + after.CacheRead - before.Fresh - before.CacheRead
			if !dialect.HitCap(answer) || after.Output-before.Output != 6 || input < int64(len(c.endless)) {
				t.Errorf("%s, streamed %t: from %+v to %+v for %s", dialect.Name, stream, before, after, answer.Body)
			}
		}
	}
	if totals := c.daemon.Totals("dialects"); totals.Get("estimated_requests").Int() != 0 {
		t.Errorf("the engine's own counts were not used: %s", totals)
	}
}

func (c contract) windowIsKept(t *testing.T) {
	key := c.daemon.Client("long")
	if got := c.ask(t, key, strings.Repeat("word ", 1300)).Get("usage.prompt_tokens").Int(); got < 6500 {
		t.Errorf("the engine read only %d tokens", got)
	}
	body := harness.Messages.Body(harness.Ask{Prompt: strings.Repeat("word ", 2*window), MaxTokens: 4})
	answer := c.daemon.Do(http.MethodPost, harness.Messages.Path, key, body)
	if answer.Status != http.StatusBadRequest || !strings.Contains(answer.Body, "prompt is too long") {
		t.Errorf("got %d %s", answer.Status, answer.Body)
	}
}

func (c contract) abortIsPaid(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	body := harness.Chat.Body(harness.Ask{Prompt: c.endless, MaxTokens: 4000, Stream: true, Fields: greedy})
	resp, err := c.daemon.Open(ctx, http.MethodPost, harness.Chat.Path, c.daemon.Client("leaver"), body)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	for range 10 {
		lines.Scan()
	}
	leave()
	harness.Eventually(t, "it is paid for and ended", func() bool {
		return c.daemon.Usage("leaver").Output > 0 && c.status().Get("in_flight").Int() == 0
	})
}

// At the default rates a turn costs about $0.0002, so the limit has room for some of them.
func (c contract) costLimitHolds(t *testing.T) {
	const limit = "0.002"
	key := c.daemon.Client("capped")
	c.daemon.Limit("capped", "month", limit)
	var answered atomic.Int64
	var agents sync.WaitGroup
	for agent := range 4 {
		agents.Go(func() {
			for turn := range 50 {
				prompt := strings.Repeat(fmt.Sprintf("%d, %02d. ", agent, turn), 150)
				body := harness.Messages.Body(harness.Ask{Prompt: prompt, MaxTokens: 16, Stream: agent%2 == 0})
				answer := c.daemon.Do(http.MethodPost, harness.Messages.Path, key, body)
				if answer.Status != http.StatusOK {
					if answer.Status != http.StatusTooManyRequests {
						t.Errorf("got %d %s", answer.Status, answer.Body)
					}
					return
				}
				answered.Add(1)
			}
		})
	}
	agents.Wait()

	usage := c.daemon.Usage("capped")
	spent := decimal.RequireFromString(usage.Cost).Div(decimal.RequireFromString(limit)).InexactFloat64()
	if spent > 1 || spent < 0.5 || usage.Requests != answered.Load() {
		t.Errorf("%d answers used %+v of $%s", answered.Load(), usage, limit)
	}
	status := c.daemon.Admin(http.MethodGet, "/clients/capped/limits", nil).Get("limits.0")
	if status.Get("state").Str != "reached" || status.Get("used").Str != usage.Cost {
		t.Errorf("the ledger has $%s, and the limit is %s", usage.Cost, status)
	}
}

func (c contract) countAgrees(t *testing.T) {
	key := c.daemon.Client("counter")
	body := harness.Messages.Body(harness.Ask{Prompt: "Count this.", MaxTokens: 1, Fields: `"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}`})
	count := c.daemon.Do(http.MethodPost, "/v1/messages/count_tokens", key, body).Get("input_tokens").Int()
	usage := c.daemon.Do(http.MethodPost, "/v1/messages", key, body).Get("usage")
	if count == 0 || count != usage.Get("input_tokens").Int()+usage.Get("cache_read_input_tokens").Int() {
		t.Errorf("counted %d, then used %s", count, usage)
	}
}

func (c contract) cacheIsPrivate(t *testing.T) {
	owner, other := c.daemon.Client("owner"), c.daemon.Client("other")
	prompt := strings.Repeat("A private plan. ", 100)
	for _, key := range []string{owner, owner, other} {
		c.ask(t, key, prompt)
	}
	if own, others := c.daemon.Usage("owner").CacheRead, c.daemon.Usage("other").CacheRead; own < 1500 || others > 32 {
		t.Errorf("its owner read %d tokens from the cache, and another client %d", own, others)
	}
}

func (c contract) crashIsSurvived(t *testing.T) {
	pid := int(c.status().Get("replicas.0.pid").Int())
	if pid <= 1 {
		t.Fatalf("the engine's pid is %d", pid)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	c.ask(t, c.daemon.Client("patient"), "Are you back?")
	if status := c.status(); status.Get("restarts").Int() != 1 || status.Get("context_tokens").Int() != window {
		t.Errorf("got %s", status)
	}
	harness.Eventually(t, fmt.Sprintf("process group %d is gone", pid), func() bool { return syscall.Kill(-pid, 0) != nil })
}

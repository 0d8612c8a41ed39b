//go:build drill

package drill

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func request(text string, stream bool) string {
	return fmt.Sprintf(`{"model":"coder","max_tokens":2000,"stream":%t,"messages":[{"role":"user","content":%q}]}`, stream, text)
}

func ended(r harness.Response) bool {
	return strings.Contains(r.Body, `"stop_reason":"end_turn"`)
}

// counterEqualsRows checks the client's cost limit against its exported rows, and returns how often each id is there.
func counterEqualsRows(t *testing.T, d *harness.Daemon) map[string]int {
	ids, cost := map[string]int{}, decimal.Zero
	for line := range strings.Lines(d.Admin(http.MethodGet, "/usage/export?format=jsonl&client=load", nil).Body) {
		ids[gjson.Get(line, "id").String()]++
		if figure := gjson.Get(line, "estimated_cost").String(); figure != "" {
			cost = cost.Add(decimal.RequireFromString(figure))
		}
	}
	limit := d.Admin(http.MethodGet, "/clients/load/limits", nil).Get("limits.0")
	if limit.Get("used").String() != cost.String() || limit.Get("held").String() != "0" || d.Usage("load").Cost != cost.String() {
		t.Errorf("the rows sum to %s, the rollups to %s, and the limit is %s", cost, d.Usage("load").Cost, limit.Raw)
	}
	return ids
}

func TestAHundredKillsOfTheDaemonLoseNoAnswerThatEnded(t *testing.T) {
	d := harness.Start(t, harness.Attached(enginetest.New(t, enginetest.Options{}).URL))
	key := d.Client("load")
	d.Limit("load", "month", "1000")
	var seen sync.Map
	var answers atomic.Int64
	for r, kills := rand.New(rand.NewPCG(1, 1)), 0; kills < 100; kills++ {
		var clients sync.WaitGroup
		for i := range 16 {
			clients.Go(func() {
				for range 10_000 {
					answer := d.Do(http.MethodPost, "/v1/messages", key, request("Hi", i%2 == 0))
					if ended(answer) {
						seen.Store(gjson.Get(answer.Body[strings.Index(answer.Body, `{"id":`):], "id").String(), true)
						answers.Add(1)
					}
					if answer.Status == 0 {
						return
					}
				}
			})
		}
		enough := answers.Load() + 1 + r.Int64N(200)
		harness.Eventually(t, "it is under load", func() bool { return answers.Load() >= enough })
		d.Signal(syscall.SIGKILL)
		d.Wait()
		clients.Wait()
		d.Launch()
		d.AwaitReady()
	}
	ids, missing := counterEqualsRows(t, d), 0
	for id := range seen.Range {
		if ids[strings.TrimPrefix(id.(string), "msg_")] != 1 {
			missing++
		}
	}
	t.Logf("100 kills: %d answers ended, %d rows, %d answers not there exactly once", answers.Load(), len(ids), missing)
	if missing > 0 {
		t.Fail()
	}
}

func TestSIGTERMUnderLoadCutsNoStream(t *testing.T) {
	const streams, slots = 200, 150
	engine := enginetest.New(t, enginetest.Options{})
	engine.Script(func(enginetest.Request) enginetest.Reply {
		slow := make(chan struct{})
		time.AfterFunc(2*time.Second+rand.N(3*time.Second), func() { close(slow) })
		return enginetest.Reply{Stall: slow}
	})
	d := harness.Start(t, harness.Attached(engine.URL)+fmt.Sprintf("    max_concurrency: %d\n", slots))
	key := d.Client("load")
	var whole atomic.Int64
	var clients sync.WaitGroup
	for range streams {
		clients.Go(func() {
			if ended(d.Do(http.MethodPost, "/v1/messages", key, request("Hi", true))) {
				whole.Add(1)
			}
		})
	}
	harness.Eventually(t, "all have arrived", func() bool {
		return len(engine.Requests())+int(d.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int()) >= streams
	})
	d.Signal(syscall.SIGTERM)
	clients.Wait()
	status := d.Wait()
	d.Launch()
	t.Logf("SIGTERM with %d streams running and %d queued: %d ended whole, %d rows, exit status %d", slots, streams-slots, whole.Load(), d.Usage("load").Requests, status)
	if whole.Load() != streams || d.Usage("load").Requests != streams || status != 0 {
		t.Fail()
	}
}

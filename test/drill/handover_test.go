//go:build drill

package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/test/harness"
)

// capRoom is what a hard cap is given beyond its use before each round. It is a few requests' worth, so the cap always binds.
const capRoom = 600

// mixedLoad is clients of every dialect, streamed and not, short and long. Half of them share a hard cap on tokens.
type mixedLoad struct {
	*harness.Daemon
	keys map[string]string
	// capTokens is the hard cap, and overshoots counts the times that it was found to be passed.
	capTokens, overshoots int64

	mu       sync.Mutex
	answered map[string]bool // by request id
	refused  int
	failures []string
	// longestWait is the most that a request which waits for no model has taken.
	longestWait time.Duration
	answers     atomic.Int64
}

func (l *mixedLoad) run(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for i := range 6 {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(i), 1)); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				ask := harness.Ask{Prompt: fmt.Sprint("Tell story ", random.Int()), MaxTokens: 4 << random.IntN(7), Stream: random.IntN(4) > 0}
				l.ask(harness.Dialects[i%3], []string{"load", "free"}[i%2], ask)
			}
		})
	}
	clients.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			l.probe()
		}
	})
	return func() {
		cancel()
		clients.Wait()
	}
}

func (l *mixedLoad) ask(dialect harness.Dialect, client string, ask harness.Ask) {
	r := l.Do(http.MethodPost, dialect.Path, l.keys[client], dialect.Body(ask))
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case dialect.Succeeded(r):
		l.answered[r.Header.Get("X-Request-Id")] = true
		l.answers.Add(1)
	case r.Status == http.StatusTooManyRequests && client == "load":
		l.refused++
	default:
		l.failures = append(l.failures, fmt.Sprintf("%d %s", r.Status, r.Body[max(0, len(r.Body)-300):]))
	}
}

func (l *mixedLoad) probe() {
	began := time.Now()
	r := l.Do(http.MethodGet, "/v1/usage", l.keys["free"], nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.longestWait = max(l.longestWait, time.Since(began))
	if r.Status != http.StatusOK {
		l.failures = append(l.failures, fmt.Sprintf("%d %s", r.Status, r.Body))
	}
}

// nextRound checks the cap against the ledger, raises it a little, and waits for some answers.
func (l *mixedLoad) nextRound(t *testing.T) {
	used := l.Usage("load")
	tokens := used.Fresh + used.CacheRead + used.Output
	if tokens > l.capTokens {
		l.overshoots++
	}
	l.capTokens = max(l.capTokens, tokens+capRoom)
	l.Admin(http.MethodPut, "/clients/load/limits", fmt.Sprintf(`{"limits":[{"dimension":"tokens","window":"month","amount":"%d"}]}`, l.capTokens))
	enough := l.answers.Load() + 3
	harness.Eventually(t, "it is under load", func() bool { return l.answers.Load() >= enough })
}

// countRows returns the number of answered rows, and of answers that do not have exactly one.
func (l *mixedLoad) countRows(t *testing.T) (answeredRows, mismatched int) {
	rows := map[string]int{}
	for line := range strings.Lines(l.Admin(http.MethodGet, "/usage/export?format=jsonl", nil).Body) {
		if gjson.Get(line, "outcome").Str == "answered" {
			rows[gjson.Get(line, "id").Str]++
			answeredRows++
		}
	}
	for id := range l.answered {
		if rows[id] != 1 {
			mismatched++
		}
	}
	used := l.Usage("load")
	limit := l.Admin(http.MethodGet, "/clients/load/limits", nil).Get("limits.0")
	if tokens := used.Fresh + used.CacheRead + used.Output; limit.Get("used").Int() != tokens || limit.Get("held").Int() != 0 || tokens > l.capTokens {
		t.Errorf("the ledger has %d tokens, and the limit is %s", tokens, limit.Raw)
	}
	return answeredRows, mismatched
}

func TestFiftyHandoversAndFiftyKills(t *testing.T) {
	const rounds = 50
	mark := "DRILL_MARK=" + t.TempDir()
	d := harness.Start(t, engineConfig(t, realEngine(t, mark)))
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN="+strings.TrimPrefix(d.URL, "http://")) // A restart keeps the port.
	l := &mixedLoad{Daemon: d, keys: map[string]string{"load": d.Client("load"), "free": d.Client("free")}, answered: map[string]bool{}}
	l.Admin(http.MethodPut, "/clients/load/limits", `{"limits":[{"dimension":"tokens","window":"month","amount":"0"}]}`)
	engine := enginePID(d)

	// phase repeats an event under load, and fails if the engine or the money has suffered.
	phase := func(name string, event func()) (rowsWithoutAnswer int) {
		l.failures, l.refused, l.longestWait = nil, 0, 0
		stop := l.run(t)
		starts := 0
		for range rounds {
			l.nextRound(t)
			event()
			if pid := enginePID(d); pid != engine {
				engine = pid
				starts++
			}
		}
		stop()
		rows, mismatched := l.countRows(t)
		t.Logf("%d %s: %d failed requests, %d engine starts; so far %d answers, %d answered rows, %d answers without exactly one row; "+
			"the cap refused %d requests and was passed %d times", rounds, name, len(l.failures), starts, len(l.answered), rows, mismatched, l.refused, l.overshoots)
		if starts > 0 || mismatched > 0 || l.overshoots > 0 || l.refused == 0 {
			t.Fail()
		}
		return rows - len(l.answered)
	}

	extraRows := phase("handovers", d.Upgrade)
	t.Logf("the longest wait of a request during the handovers: %s", l.longestWait.Round(time.Millisecond))
	if len(l.failures) > 0 || extraRows != 0 {
		t.Errorf("%d rows have no answer, and these requests failed: %q", extraRows, l.failures[:min(5, len(l.failures))])
	}

	var longestOutage time.Duration
	phase("kills", func() {
		began := time.Now()
		d.Kill()
		d.Launch()
		d.AwaitReady()
		longestOutage = max(longestOutage, time.Since(began))
	})
	t.Logf("the longest time from a kill to a daemon that serves: %s", longestOutage.Round(time.Millisecond))

	d.Signal(syscall.SIGTERM)
	d.Wait()
	if harness.Runs(engine) {
		t.Error("the engine outlived a stop")
	}
}

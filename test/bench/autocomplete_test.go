package bench

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// BenchmarkAutocomplete has one developer type while eight agents keep a simulated engine's four slots full. The
// same prompts go once as completions, which may use the express lane, and once as chat, which waits its turn.
func BenchmarkAutocomplete(b *testing.B) {
	asChat := typeBesideAgents(b, "/v1/chat/completions", `"messages":[{"role":"user","content":%q}]`)
	express := typeBesideAgents(b, "/v1/completions", `"suffix":"}","prompt":%q`)
	for unit, value := range map[string]float64{
		"ns/op": 0, "×median": express.median / asChat.median, "×agents-turns": express.turnsPerSecond / asChat.turnsPerSecond,
		"median-ms": express.median, "p90-ms": express.p90, "first-ms": express.first, "chat-median-ms": asChat.median, "chat-p90-ms": asChat.p90,
	} {
		b.ReportMetric(value, unit)
	}
}

// typing has times to the first token, in milliseconds, and the agents' pace meanwhile.
type typing struct{ first, median, p90, turnsPerSecond float64 }

func typeBesideAgents(b *testing.B, path, promptFormat string) typing {
	const slots, agents, keystrokes, tokenTime = 4, 8, 30, 10 * time.Millisecond
	engine := enginetest.New(b, enginetest.Options{OwnedBy: "vllm"})
	engine.Script(func(request enginetest.Request) enginetest.Reply {
		tokens := 5
		if strings.Contains(string(request.Body), "agent's turn") {
			tokens = 100 + rand.IntN(200)
		}
		return enginetest.Reply{Text: slices.Repeat([]string{"word"}, tokens), Pace: tokenTime}
	})
	d := harness.StartWithoutRaceDetector(b, harness.Attached(engine.URL)+fmt.Sprintf("    max_concurrency: %d\n", slots))

	ctx, stop := context.WithCancel(b.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	var turns atomic.Int64
	for i := range agents {
		key := d.Client(fmt.Sprint("agent-", i))
		working.Go(func() {
			for ctx.Err() == nil {
				resp, err := d.Open(ctx, http.MethodPost, "/v1/messages", key, harness.Messages.Body(harness.Ask{Prompt: "An agent's turn", MaxTokens: 1000, Stream: true}))
				if err == nil && harness.Read(resp).Status == http.StatusOK {
					turns.Add(1)
				}
			}
		})
	}
	harness.Eventually(b, "the slots are full", func() bool { return engine.Active() == slots })

	key := d.Client("typist")
	began := time.Now()
	var waits []float64
	for i := range keystrokes {
		prompt := fmt.Sprintf(promptFormat, strings.Repeat("x = 1\n", 500+i))
		waits = append(waits, firstTokenMilliseconds(b, d, path, key, `{"model":"coder","max_tokens":64,"stream":true,`+prompt+"}"))
		time.Sleep(400 * time.Millisecond)
	}
	result := typing{first: waits[0], turnsPerSecond: float64(turns.Load()) / time.Since(began).Seconds()}
	slices.Sort(waits)
	result.median = waits[keystrokes/2]
	result.p90 = waits[keystrokes*9/10]
	return result
}

// firstTokenMilliseconds hangs up after the first token, as an editor does at the next keystroke.
func firstTokenMilliseconds(b *testing.B, d *harness.Daemon, path, key, body string) float64 {
	sent := time.Now()
	resp, err := d.Open(b.Context(), http.MethodPost, path, key, body)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), "word") {
			return time.Since(sent).Seconds() * 1000
		}
	}
	b.Fatalf("no token came, with status %d", resp.StatusCode)
	return 0
}

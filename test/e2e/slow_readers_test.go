package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// Each case has a model of its own, with one slot, so that all of them wait at the same time.
func TestAClientThatDoesNotKeepUpWithItsAnswerDoesNotKeepItsSlot(t *testing.T) {
	t.Parallel()
	cases := []struct {
		dialect   harness.Dialect
		answerMiB int
		reads     bool
	}{
		{harness.Messages, 8, false}, {harness.Chat, 256, false}, {harness.Responses, 8, true}, {harness.Messages, 256, true},
	}
	puppet := enginetest.NewPuppet(t, enginetest.Options{})
	config := "default_model: model-0\nmodels:\n"
	for i := range cases {
		config += fmt.Sprintf("  - {name: model-%d, engine: attached, url: %s, max_concurrency: 1}\n", i, puppet.URL)
	}
	b := &box{Daemon: harness.StartWithoutRaceDetector(t, config)}
	slow, other := b.Client("slow"), b.Client("other")
	idleMiB := b.PeakMiB()

	var waiting sync.WaitGroup
	for i, c := range cases {
		model := fmt.Sprint("model-", i)
		orders := enginetest.Orders{Name: model, Tokens: c.answerMiB << 20 / len(enginetest.Word), TokensPerChunk: 256}
		conn, err := b.SendWhole(c.dialect.Path, slow, c.dialect.Body(harness.Ask{Model: model, Prompt: orders.Prompt(), MaxTokens: orders.Tokens, Stream: true}))
		must(t, err)
		harness.Eventually(t, "the slow client has the slot", func() bool { return puppet.Runs(model) == 1 })
		if c.reads {
			go readSlowly(conn)
		}
		waiting.Go(func() {
			r := b.postWithin(t, 40*time.Second, chatPath, other, turnFor(model, false))
			if r.Status != http.StatusOK {
				t.Errorf("behind a %s stream of %d MiB (read slowly: %t), another client got %s", c.dialect.Name, c.answerMiB, c.reads, brief(r))
			}
		})
	}
	waiting.Wait()
	if grown := b.PeakMiB() - idleMiB; grown > 200 {
		t.Errorf("the daemon grew by %d MiB, so what it keeps for a slow reader is not bounded", grown)
	}
}

// readSlowly takes 40 KiB a second until the connection is closed.
func readSlowly(conn io.Reader) {
	for range time.Tick(100 * time.Millisecond) {
		if _, err := io.CopyN(io.Discard, conn, 4<<10); err != nil {
			return
		}
	}
}

func TestOneRequestWithManyChoicesDoesNotHoldAWholeSharedLimit(t *testing.T) {
	b, puppet := newPuppetBox(t, enginetest.Options{})
	b.limit("set", "appliance", "--cost", "20", "--per", "month")
	orders := enginetest.Orders{Name: "greedy", Tokens: 1, Failure: enginetest.Silence}
	greedy, err := b.Open(t.Context(), http.MethodPost, chatPath, b.key, harness.Chat.Body(harness.Ask{Prompt: orders.Prompt(), MaxTokens: 1_000_000, Stream: true, Fields: `"n":128`}))
	must(t, err)
	defer greedy.Body.Close()
	if greedy.StatusCode/100 != 4 {
		equal(t, "runs of the greedy request", puppet.Runs("greedy"), 1)
	}
	r := b.postWithin(t, 20*time.Second, messagesPath, b.Client("other"), turn(strings.Repeat("word ", 1000), 32_000, false))
	want(t, r, http.StatusOK)
}

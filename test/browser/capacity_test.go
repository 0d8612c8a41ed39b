package browser_test

import (
	"net/http"
	"sync"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestCapacityShowsAnOverloadAndRunsABenchmark(t *testing.T) {
	release := make(chan struct{})
	engine := enginetest.New(t, enginetest.Options{ContextTokens: 4096, Default: enginetest.Reply{Wait: release}})
	d := harness.New(t, harness.Attached(engine.URL)+"    max_concurrency: 1\n")
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.press("Capacity")
	b.sees("Too little data", "No traffic in this time", "No benchmark of coder has been run")

	key := d.Client("ci")
	var requests sync.WaitGroup
	defer requests.Wait()
	defer close(release)
	for range 4 {
		requests.Go(func() {
			d.Do(http.MethodPost, harness.Chat.Path, key, harness.Chat.Body(harness.Ask{Prompt: "hi", MaxTokens: 16}))
		})
	}
	b.awaits("3 for a slot")
	b.open("Run a benchmark")
	b.press("Start")
	b.awaits("Paused while clients use the model")
	b.awaits("coder is overloaded")
	b.inspect("capacity-overloaded")
	b.press("Cancel the benchmark")
	b.sees("an administrator cancelled it")
	b.inspect("capacity-benchmarks")
	b.visit("/")
	b.sees("is overloaded")
}

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestRequestsPastALimitAreRefusedByName(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	with := func(value string) string { return strings.Replace(turn("hi", 10, false), "{", `{"x":`+value+",", 1) }
	want(t, b.post(chatPath, with(strings.Repeat("[", 150)+strings.Repeat("]", 150))), http.StatusOK)
	want(t, b.post(chatPath, with(strings.Repeat("[", 1_000_000))), http.StatusBadRequest, "200")
	want(t, b.post(chatPath, with("["+strings.Repeat("0,", 3_000_000)+"0]")), http.StatusBadRequest, "values")
	want(t, b.post(chatPath, with("0"), "X-Padding", strings.Repeat("x", 200<<10)), http.StatusRequestHeaderFieldsTooLarge)
}

func TestAFloodOfLargeBodiesFitsUnderAMemoryCap(t *testing.T) {
	const memoryCap, flood = 768 << 20, 60 // the bodies come to twice the cap
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.StartWithoutRaceDetector(t, harness.Attached(engine.URL)+"    max_concurrency: 1\nmax_in_flight_mb: 128\n")
	b := &box{d, engine, d.Client("ci")}
	must(t, unix.Prlimit(b.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	_, hangUp := b.begin(t, messagesPath, turn("hog", 10, true), "Hello")

	large, statuses := turn(strings.Repeat("x", 25<<20), 10, false), make(chan int, flood)
	var clients sync.WaitGroup
	for i := range flood {
		clients.Go(func() {
			var body io.Reader = strings.NewReader(large)
			if i%2 == 0 {
				body = io.MultiReader(body) // hides the length
			}
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, b.URL+messagesPath, body)
			req.Header.Set("X-Api-Key", b.key)
			if resp, err := b.HTTP.Do(req); err != nil {
				statuses <- 0
			} else {
				statuses <- harness.Read(resp).Status
			}
		})
	}
	for range flood - 2 { // two fit in the client's half, and wait for their turn
		equal(t, "status", <-statuses, http.StatusServiceUnavailable)
	}
	hangUp()
	want(t, b.Do(http.MethodPost, messagesPath, b.Client("other"), large), http.StatusOK)
	clients.Wait()
	want(t, b.post(messagesPath, large), http.StatusOK)
}

func TestManyLargeRequestsAreTriedAgainByteForByte(t *testing.T) {
	const callers = 100
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 200")
	release := make(chan struct{})
	for range callers {
		b.engine.Queue(enginetest.Reply{Wait: release, Events: []string{`{"error":{"message":"out of memory","code":500}}`}})
	}
	before := len(b.engine.Requests())
	var clients sync.WaitGroup
	for i := range callers {
		clients.Go(func() {
			r := b.post(messagesPath, turn(strings.Repeat(fmt.Sprintf("line of prompt %d. ", i), 4000), 2000, i%2 == 0))
			if r.Status != http.StatusOK || !strings.Contains(r.Body, "Hello") {
				t.Errorf("request %d: %d %s", i, r.Status, r.Body)
			}
		})
	}
	harness.Eventually(t, "the engine has them all", func() bool { return len(b.engine.Requests()) == before+callers })
	close(release)
	clients.Wait()

	attempts := map[string]int{}
	for _, sent := range b.engine.Requests()[before:] {
		attempts[string(sent.Body)]++
	}
	equal(t, "different bodies", len(attempts), callers)
	for _, n := range attempts {
		equal(t, "attempts", n, 2)
	}
}

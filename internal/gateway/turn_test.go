package gateway

import (
	"context"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"launchpad/engine/enginetest"
)

func TestARequestThatIsSentAgainGoesBeforeThoseThatCameAfterIt(t *testing.T) {
	b := newBox(t)
	start := make(chan struct{})
	b.engine.Script(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Wait: start} })
	var requests sync.WaitGroup
	send := func(ctx context.Context, text string, waitingThen int) {
		requests.Go(func() { b.gateway.Serve(ctx, httptest.NewRecorder(), b.incoming(turn(text, 10, false))) })
		eventually(t, "it runs or waits", func() bool { return b.engine.Active() == 1 && b.gateway.Waiting("coder") == waitingThen })
	}
	impatient, giveUp := context.WithCancel(t.Context())
	send(t.Context(), "running", 0)
	send(impatient, "early", 1)
	send(t.Context(), "late", 2)
	giveUp()
	eventually(t, "it has left", func() bool { return b.gateway.Waiting("coder") == 1 })
	send(t.Context(), "early", 2)
	close(start)
	requests.Wait()

	if sent := b.engine.Requests(); !strings.Contains(string(sent[len(sent)-2].Body), "early") {
		t.Error("the retry lost its place")
	}
}

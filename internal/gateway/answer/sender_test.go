package answer

import (
	"bytes"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/budget"
	"launchpad/meter"
)

// stuckClient takes no write until it is told to read, and fails one whose deadline has passed.
type stuckClient struct {
	*httptest.ResponseRecorder
	reading chan struct{}
	dropped chan struct{}
	drop    func()
}

func (c *stuckClient) Write(p []byte) (int, error) {
	select {
	case <-c.reading:
		return c.ResponseRecorder.Write(p)
	case <-c.dropped:
		return 0, os.ErrDeadlineExceeded
	}
}

func (c *stuckClient) SetWriteDeadline(deadline time.Time) error {
	if !deadline.After(time.Now()) {
		c.drop()
	}
	return nil
}

func streamToStuckClient(memory *budget.Budget, othersWait bool) (*Answer, *stuckClient) {
	client := &stuckClient{ResponseRecorder: httptest.NewRecorder(), reading: make(chan struct{}), dropped: make(chan struct{})}
	client.drop = sync.OnceFunc(func() { close(client.dropped) })
	a := New(client, messages.Codec{}, memory.Reserve("ci"), func() {})
	a.Begin(Start{Request: &dialect.Request{Stream: true, Choices: 1}, ID: meter.NewID(time.Now()), OthersWait: func() bool { return othersWait }})
	return a, client
}

// produce sends so many parts of 64 KiB, and returns how long that took.
func produce(a *Answer, parts int) time.Duration {
	began := time.Now()
	part := bytes.Repeat([]byte("#"), 64<<10)
	for range parts {
		_ = a.Render(part, func(dst, data []byte) ([]byte, error) { return append(dst, data...), nil })
		a.Flush(false)
	}
	return time.Since(began)
}

func TestAModelDoesNotWaitForAClientThatReadsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := budget.New(64 << 20)
		a, client := streamToStuckClient(memory, true)
		if waited := produce(a, 100); waited != 0 {
			t.Errorf("the model waited %s", waited)
		}
		close(client.reading)
		a.Close(dialect.End{})
		if got := bytes.Count(client.Body.Bytes(), []byte("#")); got != 100*64<<10 {
			t.Errorf("the client got %d bytes", got)
		}
		if !memory.Reserve("ci").Fits(32 << 20) {
			t.Error("the backlog is still reserved")
		}
	})
}

func TestAClientWhoseBacklogIsFullIsDroppedIfOthersWait(t *testing.T) {
	for name, limit := range map[string]int64{"by its own bound": 1 << 30, "by the budget": 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			a, client := streamToStuckClient(budget.New(limit), true)
			if waited := produce(a, 600); waited != maxHoldUp {
				t.Errorf("%s: the model waited %s", name, waited)
			}
			<-client.dropped
			if len(a.pending) != 0 {
				t.Errorf("%s: %d bytes are kept for a client that is gone", name, len(a.pending))
			}
			a.Close(dialect.End{})
		})
	}
}

func TestAClientThatHoldsUpNobodyIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, client := streamToStuckClient(budget.New(1<<30), false)
		time.AfterFunc(time.Minute, func() { close(client.reading) })
		produce(a, 200)
		a.Close(dialect.End{})
		if got := bytes.Count(client.Body.Bytes(), []byte("#")); got != 200*64<<10 {
			t.Errorf("the client got %d bytes", got)
		}
	})
}

func TestABacklogThatTheBudgetHasNoRoomForIsStillCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := budget.New(4 << 20)
		a, client := streamToStuckClient(memory, false)
		var model sync.WaitGroup
		model.Go(func() {
			produce(a, 100)
			a.Close(dialect.End{})
		})
		time.Sleep(3 * time.Second)
		if memory.Reserve("ci").Fits(1 << 20) {
			t.Error("the client can take its share a second time")
		}
		close(client.reading)
		model.Wait()
		if !memory.Reserve("ci").Fits(2 << 20) {
			t.Error("the backlog is still reserved")
		}
	})
}

// steadyClient reads 20 KiB a second, and fails a write that outlasts its deadline.
type steadyClient struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (c *steadyClient) Write(p []byte) (int, error) {
	time.Sleep(time.Duration(len(p)) * time.Second / (20 << 10))
	if time.Now().After(c.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return c.ResponseRecorder.Write(p)
}

func (c *steadyClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func TestAClientThatReadsSlowlyAndSteadilyGetsAllOfALongAnswer(t *testing.T) {
	for name, wait := range map[string]time.Duration{"while it is open": time.Minute, "once it has closed": 0} {
		synctest.Test(t, func(t *testing.T) {
			client := &steadyClient{ResponseRecorder: httptest.NewRecorder()}
			a := New(client, messages.Codec{}, budget.New(64<<20).Reserve("ci"), func() {})
			a.Begin(Start{Request: &dialect.Request{Stream: true, Choices: 1}, ID: meter.NewID(time.Now())})
			produce(a, 100)
			time.Sleep(wait)
			a.Close(dialect.End{})
			if got := bytes.Count(client.Body.Bytes(), []byte("#")); got != 100*64<<10 {
				t.Errorf("%s: the client got %d bytes", name, got)
			}
		})
	}
}

package gateway

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/mend"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/guard"
)

const (
	// maxAnswerBytes bounds an answer that is kept whole in memory.
	maxAnswerBytes = 256 << 20
	// A stream is read through a buffer of slowRead bytes, and of fastRead once it fills that.
	slowRead = 2 << 10
	fastRead = 16 << 10
	// keptBytesPerToken is about what a dialect's reader and writer keep of each output token.
	keptBytesPerToken = 8
	// leastBytesPerToken is the least that a token takes in a stream.
	leastBytesPerToken = 16
)

var errAnswerTooLarge = &dialect.Error{
	Status:  http.StatusRequestEntityTooLarge,
	Message: "the answer is over 256 MB; ask for fewer inputs, choices or log probabilities, or stream it",
}

// output is where an answer is rendered: a client's *answer.Answer, or the transcript of a call of our own.
type output interface {
	Writer() dialect.Writer
	Accepted()
	Render(data []byte, read func(dst, data []byte) ([]byte, error)) error
	Flush(open bool)
	Discard(req *dialect.Request)
}

// progress is how far an answer has got.
type progress struct {
	usage       dialect.Usage // usage is the latest counts that the model reported.
	rawUsage    string
	generated   int64 // generated is our own estimate of the output tokens.
	leastOutput int64 // leastOutput is how many output tokens there have certainly been.
	started     bool  // started says that the model has sent content.
	shown       bool  // shown says that the client's writer has been given some of it.
	delivered   bool  // delivered says that the client was sent some of it.
	cut         bool  // cut says that the model went past its cap, and was stopped.
	dropped     bool  // dropped says that the model answered in one piece, and that there was no room for it.
	published   bool  // published says that identical requests may share the answer.
	continued   bool  // continued says that further rounds follow, and that this one has been priced.
	firstOutput time.Time
}

// relay carries one try's answer from the model to the output, and to the response
// cache if the request leads a run. It implements upstream.Sink.
type relay struct {
	request *request
	attempt *attempt
	out     output
	reader  dialect.Reader
	// mender is the reader, if that mends the answer. learn is called once it has read a whole one.
	mender *mend.Reader
	learn  func()
	// restorer is nil unless the model is a provider's, and answers with text.
	restorer *guard.Restorer
	// run is nil unless the response cache is given the answer.
	run    *cache.Run
	source cache.Source

	streams   bool  // streams says that the client gets the answer as it comes.
	outputCap int64 // outputCap is for all choices together, and 0 for none.
	keepsAll  bool  // keepsAll says that every byte from the model stays in memory, and not just the text.
	received  int64
	memory    *budget.Reservation

	// mu guards the attempt's progress against the checkpoint's timer.
	mu          sync.Mutex
	checkpoints checkpointer
}

func (g *Gateway) newRelay(r *request, a *attempt, out output, server dialect.Server, sending dialect.Sending) *relay {
	a.progress = progress{}
	a.end = dialect.End{}
	rl := &relay{
		request:   r,
		attempt:   a,
		out:       out,
		source:    cache.Source{Model: a.quote.model, Server: server, Sending: sending},
		streams:   r.parsed.Stream,
		outputCap: a.quote.maxTokens * r.choices,
		keepsAll:  r.cacheRun != nil || !r.parsed.Stream && r.parsed.Logprobs,
		memory:    g.Reserve(r.in.Caller),
	}
	client := out.Writer()
	if r.guarding.screen != nil && a.quote.generates && a.quote.upstream.Terms().Remote {
		rl.restorer = r.guarding.screen.Restore(client)
		client = rl.restorer
	}
	if g.needsMending(a.quote) {
		who := thinkerOf(r, a.quote)
		rl.mender = g.newMender(r, a.quote, client, server, sending)
		rl.learn = func() { g.learnThinking(who, rl.mender) }
		rl.reader = rl.mender
	} else {
		rl.reader = server.NewReader(client, sending)
	}
	// Only an answer of one round, with no placeholders, can be replayed.
	if r.cacheRun != nil && !r.guarding.mayGetPlaceholders() && r.search.session == nil && !a.row.Part {
		rl.run = r.cacheRun
		rl.run.Restart()
	}
	rl.checkpoints = checkpointer{mu: &rl.mu, save: func() { g.checkpoint(r, a) }}
	return rl
}

// FirstOutput implements upstream.Sink.
func (rl *relay) FirstOutput() time.Time {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	return rl.attempt.progress.firstOutput
}

// Receive implements upstream.Sink.
func (rl *relay) Receive(body io.Reader, streamed bool) error {
	defer rl.stop()
	rl.out.Accepted()
	rl.source.Streamed = streamed
	read := rl.readWhole
	if streamed {
		read = rl.readStream
	}
	err := read(body)
	switch {
	case errors.Is(err, upstream.ErrCut):
		_ = rl.render(nil, rl.cut) // Cutting cannot fail.
	case err == nil:
		if err := rl.render(nil, rl.finish); err != nil {
			return err
		}
	default:
		return err
	}
	if !rl.attempt.end.Empty {
		rl.publish()
	}
	if rl.mender != nil && rl.mender.Stopped() {
		return upstream.ErrCut // The engine does not know of the stop sequence, and would write on.
	}
	return err
}

func (rl *relay) stop() {
	rl.checkpoints.stop()
	rl.memory.Release()
	rl.attempt.progress.rawUsage = rl.reader.RawUsage()
	rl.attempt.row.Repairs.Add(rl.attempt.end.Repairs...)
}

func (rl *relay) finish(dst, _ []byte) (_ []byte, err error) {
	dst, rl.attempt.end, err = rl.reader.Finish(dst)
	if err == nil && rl.mender != nil && rl.attempt.end.Reason != dialect.HitCap {
		rl.learn()
	}
	return rl.restorer.Flush(dst), err
}

func (rl *relay) cut(dst, _ []byte) ([]byte, error) {
	dst, rl.attempt.end = rl.reader.Cut(dst)
	rl.mu.Lock()
	defer rl.mu.Unlock()
	rl.attempt.progress.cut = true
	return rl.restorer.Flush(dst), nil
}

func (rl *relay) readWhole(body io.Reader) error {
	data, err := rl.memory.ReadAll(body, maxAnswerBytes)
	rl.attempt.progress.dropped = errors.Is(err, budget.ErrTooLarge) || errors.Is(err, budget.ErrExhausted)
	if errors.Is(err, budget.ErrTooLarge) {
		return errAnswerTooLarge
	}
	if err != nil {
		return err
	}
	defer budget.Recycle(data)
	return rl.render(data, rl.reader.Whole)
}

// readStream forwards all that each read brought at once, so no token waits for another.
func (rl *relay) readStream(body io.Reader) error {
	buffer := pool.Get(slowRead)
	defer func() { pool.Put(buffer) }()
	feed := rl.feed
	for !rl.reader.Done() {
		n, readErr := body.Read(buffer)
		err := rl.render(buffer[:n], feed)
		openEarly := err == nil && readErr == nil && rl.mayOpenEarly()
		rl.out.Flush(openEarly)
		if err == nil {
			err = rl.reserve(n)
		}
		switch {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF), readErr != nil && rl.reader.Done():
			return nil
		case readErr != nil:
			return readErr
		}
		if n > len(buffer)/2 && len(buffer) < fastRead {
			pool.Put(buffer)
			buffer = pool.Get(fastRead)
		}
	}
	return nil
}

// feed gives the reader a part of the stream. Near the output cap it does so a line at a time, and stops past the cap.
func (rl *relay) feed(dst, data []byte) (_ []byte, err error) {
	if rl.outputCap == 0 || rl.reader.Generated()+int64(len(data))/leastBytesPerToken < rl.outputCap {
		return rl.reader.Feed(dst, data)
	}
	for line := range bytes.Lines(data) {
		dst, err = rl.reader.Feed(dst, line)
		if err != nil {
			return dst, err
		}
		if rl.pastCap() {
			return dst, upstream.ErrCut
		}
	}
	return dst, nil
}

// pastCap reports whether the answer is certainly longer than its cap: by its chunks alone,
// or by the model's running count where the length of the text bears that out.
func (rl *relay) pastCap() bool {
	byCount := min(rl.reader.Usage().Output, rl.reader.Generated())
	return max(rl.reader.LeastOutput(), byCount) > rl.outputCap && !rl.reader.Done()
}

// reserve accounts for the memory that a stream has come to take, after n more bytes of it.
func (rl *relay) reserve(n int) error {
	rl.received += int64(n)
	if rl.received > maxAnswerBytes && (rl.keepsAll || !rl.streams) {
		return errAnswerTooLarge
	}
	kept := rl.reader.Generated() * keptBytesPerToken
	if rl.mender != nil {
		kept += int64(rl.mender.Size())
	}
	if rl.keepsAll {
		kept += rl.received
	}
	return rl.memory.Cover(kept)
}

// mayOpenEarly reports whether the answer may open before it has content. That is when the
// engine has begun it, and so will not refuse the request, and there is no other model to go to.
func (rl *relay) mayOpenEarly() bool {
	if rl.reader.Started() || len(rl.attempt.fallback.When) > 0 {
		return false
	}
	return rl.mender != nil && rl.mender.Begun()
}

// render passes data through read into the output, and notes the progress.
func (rl *relay) render(data []byte, read func(dst, data []byte) ([]byte, error)) error {
	if rl.run != nil {
		rl.run.Append(data)
	}
	err := rl.out.Render(data, read)

	rl.mu.Lock()
	defer rl.mu.Unlock()
	p := &rl.attempt.progress
	p.usage = rl.reader.Usage()
	p.generated = rl.reader.Generated()
	p.leastOutput = rl.reader.LeastOutput()
	p.shown = rl.reader.Started()
	p.delivered = p.shown && rl.streams
	if !p.started && (p.shown || p.generated > 0) {
		p.started = true
		p.firstOutput = time.Now()
		if rl.source.Streamed && rl.attempt.ticket != nil {
			rl.attempt.ticket.FirstToken()
		}
	}
	if p.delivered {
		rl.publish()
		rl.releasePrompt()
	}
	if rl.source.Streamed && (p.delivered || p.started && rl.attempt.quote.upstream.Terms().Invoiced) {
		rl.checkpoints.scheduleLocked()
	}
	return err
}

// publish is called when there can be no other try. Identical requests may then share the answer.
func (rl *relay) publish() {
	if p := &rl.attempt.progress; rl.run != nil && !p.published {
		p.published = true
		rl.run.Publish(rl.source)
	}
}

// releasePrompt frees the prompt of an answer that is being delivered, unless that may yet take another round.
func (rl *relay) releasePrompt() {
	r := rl.request
	mayStayEmpty := rl.mender != nil && !rl.mender.Answered()
	if r.canResend() && !mayStayEmpty && r.search.session == nil {
		r.releaseBody()
	}
}

package bench

import (
	"context"
	"sync"
	"time"

	"launchpad/internal/ops/capacity"
)

// checkEvery is how often a round looks for turns that have become late.
const checkEvery = 250 * time.Millisecond

// round plays some developers' turns until there is a verdict. Only play's goroutine touches it.
//
// It keeps the developers' own clock, which jumps ahead whenever the engine has no turn to
// work on. An idle engine changes in no way, so the jump saves time and alters no result.
type round struct {
	engine     Engine
	developers []*developer
	score      *score

	began   time.Time
	skipped time.Duration
	// due has the time of the next turn of each developer who pauses.
	due map[*developer]time.Duration
	// unstarted has the time at which each turn was sent that is neither started nor late yet.
	unstarted map[*developer]time.Duration

	events  chan event
	sending sync.WaitGroup
}

// event is the first token of a developer's turn, or else its end.
type event struct {
	developer *developer
	ended     bool
	usage     Usage
	err       error
}

// playRound measures developers whose conversations are warm. After longest, it settles for fewer turns.
func playRound(ctx context.Context, engine Engine, developers []*developer, longest time.Duration, progress func(done, total int)) (Round, error) {
	r := &round{
		engine: engine, developers: developers, score: newScore(len(developers)), began: time.Now(),
		due: map[*developer]time.Duration{}, unstarted: map[*developer]time.Duration{},
		// A developer has at most two events unread, so no turn waits to send one.
		events: make(chan event, 2*len(developers)),
	}
	for _, d := range developers {
		r.due[d] = d.pause
	}
	ctx, cancel := context.WithCancel(ctx)
	defer r.end(cancel)
	for !r.score.decided(time.Since(r.began) >= longest) {
		if err := r.await(ctx, r.sendDue(ctx)); err != nil {
			return Round{}, err
		}
		r.countLate()
		progress(r.score.turns(), r.score.wanted)
	}
	return r.score.round(r.now()), nil
}

func (r *round) now() time.Duration { return time.Since(r.began) + r.skipped }

// sendDue sends the turns whose pause is over, and returns how long to wait before it is called again.
func (r *round) sendDue(ctx context.Context) time.Duration {
	now := r.now()
	untilNext := time.Duration(1<<63 - 1)
	for _, d := range r.developers {
		due, pauses := r.due[d]
		switch {
		case pauses && due <= now:
			r.send(ctx, d)
		case pauses:
			untilNext = min(untilNext, due-now)
		}
	}
	if len(r.due) == len(r.developers) {
		r.skipped += untilNext
		return 0
	}
	return min(untilNext, checkEvery)
}

func (r *round) send(ctx context.Context, d *developer) {
	delete(r.due, d)
	r.unstarted[d] = r.now()
	request := d.request(d.next)
	r.sending.Go(func() {
		started := sync.OnceFunc(func() { r.events <- event{developer: d} })
		usage, err := sendWithRetries(ctx, r.engine, request, started)
		r.events <- event{developer: d, ended: true, usage: usage, err: err}
	})
}

// await handles the next event, if one comes in time.
func (r *round) await(ctx context.Context, within time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(within):
		return nil
	case e := <-r.events:
		if e.err == nil {
			r.handle(e)
		}
		return e.err
	}
}

func (r *round) handle(e event) {
	d := e.developer
	// An answer with no text has only its end.
	if sent, ok := r.unstarted[d]; ok {
		delete(r.unstarted, d)
		r.score.addStart(r.now() - sent)
	}
	if e.ended {
		r.score.addAnswer(e.usage, d.conversation[d.next].Output)
		d.advance()
		r.due[d] = r.now() + d.pause
	}
}

// countLate scores the turns that are late already, without waiting for them to start.
func (r *round) countLate() {
	for d, sent := range r.unstarted {
		if waited := r.now() - sent; waited > capacity.StartWithin {
			delete(r.unstarted, d)
			r.score.addStart(waited)
		}
	}
}

// end cuts the running turns short, and leaves each developer where the next round takes them up.
func (r *round) end(cancel func()) {
	now := r.now()
	cancel()
	r.sending.Wait()
	for _, d := range r.developers {
		if due, pauses := r.due[d]; pauses {
			d.pause = max(due-now, 0)
		} else {
			d.advance()
		}
	}
}

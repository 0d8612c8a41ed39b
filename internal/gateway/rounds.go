package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/meter"
	"launchpad/quota"
)

// An answer takes several rounds if its model searches the web, or thinks and then says nothing.
// The first round has the request's own row, whose id the client has been sent. Each later round
// is an attempt at the same model, with its own turn and hold, and a row that is a Part of the first.

// partWait is how long a later step of an answer waits for other requests' holds.
// The wait is short, because the request's own hold may be what is in the way.
const partWait = 5 * time.Second

// sendRounds makes an attempt's first round, and any that must follow it.
func (g *Gateway) sendRounds(ctx context.Context, r *request, first *attempt, out output) error {
	if session := r.search.session; session != nil {
		session.Restart(r.parsed)
		out = searchingOutput{out, session}
	}
	if err := g.sendRound(ctx, r, first, out); err != nil {
		return err
	}
	return g.continueAnswer(ctx, r, first, out)
}

// sendRound calls the model. If an engine's answer has nothing at all in it, that is free, and the call is made again.
func (g *Gateway) sendRound(ctx context.Context, r *request, a *attempt, out output) error {
	err := g.sendFitted(ctx, r, a, out)
	if err != nil || !r.asksAgain(a) || a.progress.shown || a.quote.upstream.Terms().Invoiced {
		return err
	}
	r.noteAskedAgain()
	a.extraTries++
	a.billed = false
	a.row.Outcome = meter.Failed
	used, _ := usedTokens(a.quote, &a.progress, true)
	a.noteFailedTry(a.quote.bounds(a.progress.generated).clamp(used))
	entry := &r.tries[len(r.tries)-1]
	entry.Outcome = meter.Failed
	entry.Reason = "the answer was empty"
	return g.send(ctx, r, a, out)
}

// continueAnswer makes the rounds that follow an attempt's first, if it needs any.
func (g *Gateway) continueAnswer(ctx context.Context, r *request, first *attempt, out output) error {
	for {
		hasSearches := first.end.Reason == dialect.CalledTools && len(r.search.session.Asked()) > 0
		if !hasSearches && !r.asksAgain(first) {
			return nil
		}
		g.closeFirstRound(r, first)
		var err error
		if hasSearches {
			var goesOn bool
			goesOn, err = g.searchAndGoOn(ctx, r, first, out.(searchingOutput))
			if err == nil && !goesOn {
				return nil
			}
		} else {
			r.noteAskedAgain()
		}
		if err == nil {
			err = g.nextRound(ctx, r, first, out)
		}
		if err != nil {
			return stopRounds(ctx, r, first, err)
		}
	}
}

// asksAgain reports whether an attempt's answer is empty, and is to be asked for once more.
func (r *request) asksAgain(a *attempt) bool {
	return a.end.Empty && !r.hasAskedAgain() && r.canResend()
}

func (r *request) hasAskedAgain() bool { return slices.Contains(r.repairs, repair.EmptyAnswer) }

func (r *request) noteAskedAgain() { r.repairs.Add(repair.EmptyAnswer) }

// closeFirstRound prices the first round, once, and gives up its turn and what was held beyond its price.
func (g *Gateway) closeFirstRound(r *request, first *attempt) {
	if first.progress.continued {
		return
	}
	g.charge(first)
	g.leaveQueue(first)
	g.enforcer.Trim(first.hold, &first.row, time.Now())
	g.checkpoint(r, first)
	first.progress.continued = true
}

// searchAndGoOn runs a round's searches, and reports whether the model is to go on from their results.
func (g *Gateway) searchAndGoOn(ctx context.Context, r *request, first *attempt, out searchingOutput) (bool, error) {
	first.end.Usage.Searches += g.runSearches(ctx, r, out)
	if !out.session.CallsClient() {
		first.end.Reason = dialect.Finished
	}
	if !out.session.MayContinue() {
		return false, nil
	}
	body := out.session.NextBody(r.parsed)
	if err := r.in.Memory.Add(len(body)); err != nil {
		return false, err
	}
	done, err := g.memory.WaitToParse(ctx, len(body))
	if err != nil {
		return false, err
	}
	defer done()
	parsed, err := r.in.Endpoint.Codec().ReadRequest(body)
	if err != nil {
		return false, err
	}
	r.setParsed(parsed)
	if r.fitting.original != nil {
		r.fitting.original = r.parsed // A stricter form must start from the longer history.
	}
	return true, nil
}

// errCapUsedUp says that the earlier rounds have written all that the client allowed.
var errCapUsedUp = errors.New("the output cap is used up")

// nextRound calls the model again, and adds the result to the first round's.
func (g *Gateway) nextRound(ctx context.Context, r *request, first *attempt, out output) error {
	outputLeft := r.parsed.MaxTokens - first.end.Usage.Output
	if r.parsed.MaxTokens > 0 && outputLeft <= 0 {
		return errCapUsedUp
	}
	target, err := g.authorize(r, first.quote.model)
	if err != nil {
		return err
	}
	a := g.newAttempt(r, target)
	r.current = first
	a.row.Superseded = true
	a.row.Part = true
	r.roundBegan = time.Now()

	err = errInternal // This is what a panic leaves behind.
	defer func() { g.settleRound(r, first, a, err) }()
	err = g.holdRound(ctx, r, a, outputLeft)
	if err == nil {
		err = g.sendRound(ctx, r, a, laterOutput{out})
	}
	return err
}

// laterOutput is the output of a round after the first.
type laterOutput struct{ output }

// Discard keeps the earlier rounds. A later round is tried again only if it has added nothing to them.
func (laterOutput) Discard(*dialect.Request) {}

// holdRound waits for a later round's turn, caps it at the output that is left if that is above 0, and holds it.
func (g *Gateway) holdRound(ctx context.Context, r *request, a *attempt, outputLeft int64) error {
	q := a.quote
	if err := g.measure(r, q); err != nil {
		return err
	}
	if err := g.joinQueue(ctx, r, a); err != nil {
		return err
	}
	if err := awaitTurn(ctx, r, a); err != nil {
		return err
	}
	if outputLeft > 0 {
		q.maxTokens = min(q.maxTokens, outputLeft)
	}
	hold, err := g.holdPart(ctx, g.worstCase(q))
	if errors.Is(err, quota.ErrCountPrompt) {
		g.countPrompt(ctx, r, q)
		hold, err = g.holdPart(ctx, g.worstCase(q))
	}
	if err == nil {
		a.keepWithin(hold)
	}
	return err
}

// holdPart holds a further step of a request that is under way.
func (g *Gateway) holdPart(ctx context.Context, claim quota.Claim) (*quota.Hold, error) {
	claim.Part = true
	hold, err := g.enforcer.Hold(claim, time.Now())
	if !errors.Is(err, quota.ErrContended) {
		return hold, err
	}
	ctx, cancel := context.WithTimeout(ctx, partWait)
	defer cancel()
	return g.enforcer.Await(ctx, claim, time.Now)
}

// settleRound commits a later round's row. The answer now ends as that round did.
func (g *Gateway) settleRound(r *request, first, a *attempt, err error) {
	g.supersede(r, a, err)
	r.current = first
	if err != nil {
		return
	}
	// Anthropic counts every reading of the prompt in an answer with searches.
	// Otherwise a client takes the prompt's count for the length of its conversation.
	sumsPrompts := r.search.session != nil && first.row.Dialect == messages.Codec{}.Name()
	a.end.Usage = a.end.Usage.After(first.end.Usage, sumsPrompts)
	first.end = a.end
}

// stopRounds ends an answer that cannot have its next round.
func stopRounds(ctx context.Context, r *request, first *attempt, err error) error {
	r.releaseBody() // No other model can take the answer over.
	switch {
	case ctx.Err() != nil:
		first.row.Outcome = meter.Cancelled
		return interruption(ctx)
	case isLimitRefusal(err), errors.Is(err, errCapUsedUp):
		first.end.Stop = dialect.Stop{Reason: dialect.HitCap}
		return nil
	}
	first.row.Outcome = meter.Failed
	return err
}

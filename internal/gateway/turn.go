package gateway

import (
	"time"

	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/scheduler"
	"launchpad/meter"
	"launchpad/pricing"
)

// turnRequest is what the scheduler is told of a request.
func turnRequest(r *request, q *quote) scheduler.Request {
	expected := q.expectedTokens()
	return scheduler.Request{
		Client: r.in.Caller.Client, Weight: r.in.Caller.Weight, MayContinue: q.mayContinue,
		ID: q.fingerprint, Parent: q.previous.ID, Shared: expected.CacheRead, Replica: q.previous.Replica,
		Prompt: expected.Prompt(), Output: expected.Output, Brief: q.isBrief(),
	}
}

// briefPrompt is the longest prompt, in tokens, that is taken for autocomplete. Editors send a quarter of it.
const briefPrompt = 4096

// isBrief reports whether a request looks like autocomplete.
func (q *quote) isBrief() bool {
	return q.generates && !q.converses && q.choices == 1 && q.size.Likely <= briefPrompt
}

// noteFailedTry counts the engine time of a try that failed for free, which is still part of its client's share.
func (a *attempt) noteFailedTry(used pricing.Tokens) {
	a.unbilledWork += a.ticket.Costs().Work(used.Prompt(), used.CacheRead, used.Output)
}

// leaveQueue ends the attempt's turn, and tells the scheduler what the engine did for it.
func (g *Gateway) leaveQueue(a *attempt) {
	a.reportTurn()
	tokens := a.row.Tokens
	counted := !a.row.TokensEstimated && !a.row.Clamped
	usage := scheduler.Usage{
		Replica: a.replica, Prompt: tokens.Prompt(), Cached: tokens.CacheRead, Output: tokens.Output,
		HasCached:  a.progress.usage.HasCached,
		Answered:   counted && a.row.Outcome == meter.Answered && a.tries == 1 && a.unbilledWork == 0,
		FailedWork: a.unbilledWork,
	}
	number := a.ticket.Number()
	a.row.EngineTime = a.ticket.Leave(usage)
	g.tellOwner(opEndTurn, func() any { return endedTurn{a.quote.queue, number, usage} })
}

// yieldTurn gives the attempt's turn back unused. It may wait for another.
func (g *Gateway) yieldTurn(a *attempt) {
	number := a.ticket.Number()
	a.ticket.Yield()
	g.tellOwner(opEndTurn, func() any { return endedTurn{Model: a.quote.queue, Number: number} })
}

// rememberTurn keeps what the conversation's next turn is estimated and placed by.
func (g *Gateway) rememberTurn(a *attempt) {
	if a.row.Cache != "" {
		return // No model read this prompt.
	}
	q := a.quote
	turn := prompt.Turn{ID: q.fingerprint, Replica: a.replica, Output: q.previous.Output, Ended: time.Now()}
	if a.progress.usage.HasPrompt && !a.row.Clamped {
		turn.Prompt = a.row.Tokens.Prompt()
		turn.Prefix = q.prefix
		if q.size.Images == 0 {
			turn.Bytes = q.size.Bytes
		}
	}
	if a.row.Outcome == meter.Answered {
		turn.Output = a.row.Tokens.Output / q.choices
	}
	g.conversations.Remember(q.conversation, turn, q.previous)
	g.tellOwner(opRemember, func() any { return rememberedTurn{q.conversation, turn, q.previous} })
}

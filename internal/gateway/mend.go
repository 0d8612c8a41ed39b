package gateway

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/completions"
	"launchpad/internal/dialect/mend"
	"launchpad/internal/provider"
	"launchpad/meter"
)

// thinker is a model as one client uses it.
type thinker struct {
	client, model, thinking string
	converses               bool
}

// unopenedThinkers are those whose last answer had a </think> with no <think>, since their chat
// template opens that tag. A stream cannot be taken back, so this is known only from the answer before.
type unopenedThinkers = lru.Cache[thinker, struct{}]

func newUnopenedThinkers() *unopenedThinkers {
	const kept = 10_000
	thinkers, _ := lru.New[thinker, struct{}](kept) // It fails only on a size below 1.
	return thinkers
}

func thinkerOf(r *request, q *quote) thinker {
	return thinker{r.in.Caller.Client, q.model, r.plan.Thinking + r.parsed.Thinking, q.converses}
}

// needsMending reports whether a model's answers pass through a parser that someone has set up by hand.
// That is so for our engines and for compatible providers. The makers of models parse their own reliably.
func (g *Gateway) needsMending(q *quote) bool {
	name := q.labels[meter.Provider]
	if !q.generates || name == "" {
		return q.generates
	}
	settings, _ := g.providers.Provider(name) // A provider that is gone fails the call later.
	return settings.Kind == provider.Compatible
}

// matchesStops reports whether we match a request's stop sequences in the engine's place.
// llama.cpp does not say that it has met one, and a Messages client must be told which.
func matchesStops(req *dialect.Request, profile dialect.Profile) bool {
	return req.Native && len(req.Stop) > 0 && profile.Grammar == dialect.GrammarLlamaCpp
}

// withoutStops is a request as an engine gets it, if we match its stop sequences.
func withoutStops(req *dialect.Request) *dialect.Request {
	without := *req
	without.Stop = nil
	return &without
}

// newMender returns a reader that mends the answer which the server's own reader reads.
func (g *Gateway) newMender(r *request, q *quote, client dialect.Writer, server dialect.Server, sending dialect.Sending) *mend.Reader {
	_, unopened := g.unopenedThinkers.Get(thinkerOf(r, q))
	matchStops := matchesStops(r.parsed, sending.Profile)
	options := mend.Options{
		MatchStops:    matchStops,
		AwaitThinkEnd: unopened || !r.parsed.Stream && !matchStops, // Text that is held back cannot stop the engine.
		DropBlank:     !r.hasAskedAgain(),
	}
	if !q.converses {
		options = mend.Options{Verbatim: true, MatchStops: completions.HasUnsentStops(r.parsed, sending.Profile)}
	}
	return mend.NewReader(client, r.parsed, options, func(w dialect.Writer) dialect.Reader { return server.NewReader(w, sending) })
}

// learnThinking remembers whether a whole answer began inside its reasoning.
func (g *Gateway) learnThinking(who thinker, answer *mend.Reader) {
	if answer.SawUnopenedThinking() {
		g.unopenedThinkers.Add(who, struct{}{})
	} else {
		g.unopenedThinkers.Remove(who)
	}
}

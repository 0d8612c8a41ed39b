package gateway

import (
	"context"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// leg is a request's try at one model, which is authorized, held and priced
// for itself. Each step fills in its own fields.
type leg struct {
	*call
	target route.Target
	row    meter.Row
	// impatient says that another model is there to fall back to.
	impatient bool

	price        pricing.Price
	server       dialect.Server
	fit          dialect.Fit
	conversation uint64
	previous     route.Turn
	size         promptSize

	info      engine.Info
	ticket    *quota.Ticket
	queueing  bool
	hold      *quota.Hold
	maxTokens int64 // the cap that is sent; 0 for none
	uncapped  bool  // the window ends the answer before maxTokens would, and the cap is left out

	counts   func() [2]int64 // waits for the tokens of the original prompt and the optimized
	replica  string
	billed   bool
	reported dialect.Usage
	produced int64 // an estimate of the output
	end      dialect.End
}

// newLeg starts a leg, which stands as refused until a model has had the request.
func (c *call) newLeg(target route.Target) *leg {
	l := &leg{call: c, target: target, row: meter.Row{Labels: c.labels, Dialect: c.Codec.Name(), Outcome: meter.Refused}}
	if target.Name != "" {
		l.row.Labels, l.price = labelled(c.labels, target), c.Book.Price(target.Name)
	}
	return l
}

func labelled(labels meter.Labels, target route.Target) meter.Labels {
	labels[meter.Model], labels[meter.Provider], labels[meter.Place] = target.Name, target.Provider(), meter.Local
	if target.External != nil {
		labels[meter.Place] = meter.External
	}
	return labels
}

// serve takes the request to the model, up to but not including the close of its answer.
func (l *leg) serve(ctx context.Context) error {
	if err := l.prepare(); err != nil {
		return err
	}
	if err := l.admit(ctx); err != nil {
		return err
	}
	return l.withLengths(l.exchange(ctx))
}

// prepare works out what would be sent, and turns away a caller who could not pay for even a token.
func (l *leg) prepare() error {
	if l.target.Denied != nil {
		return l.target.Denied
	}
	if err := l.sizeUp(); err != nil {
		return err
	}
	return l.Enforcer.Check(l.claim().Least(), time.Now())
}

func (l *leg) sizeUp() (err error) {
	l.server = serverOf(l.target, l.req)
	if l.fit, err = l.server.Check(l.req); err != nil {
		return err
	}
	l.conversation = l.conversations.Key(l.Caller.Client, l.target.Name, l.Header, l.req)
	l.previous, _ = l.conversations.Get(l.conversation)
	l.size = sizeOf(l.req, l.previous)
	if l.target.External != nil { // which may be sent more than an engine could read
		l.size.cover(len(l.Body) - l.req.MediaBytes)
	}
	return nil
}

// serverOf is the dialect in which a model is sent a request.
func serverOf(target route.Target, req *dialect.Request) dialect.Server {
	switch {
	case target.External != nil:
		return target.External.Server(req)
	case req.Embeds:
		return embeddings.Server{}
	}
	return chat.Server{}
}

// shortAnswer is the longest answer that may be sent in one piece. A longer one
// is streamed even if the client does not stream, so that a hang-up is charged
// for its output and a hung engine is noticed.
const shortAnswer = 1024

func (l *leg) sending() dialect.Sending {
	s := dialect.Sending{Profile: l.info.Profile, MaxTokens: l.maxTokens, Thinking: l.plan.Thinking}
	s.Stream = s.Streams(l.req, l.req.Stream || l.maxTokens == 0 || l.maxTokens > shortAnswer)
	if l.uncapped {
		s.MaxTokens = 0
	}
	if l.target.Hosted != nil {
		s.Salt = l.Caller.Salt
	}
	return s
}

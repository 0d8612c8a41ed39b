package gateway

import (
	"cmp"

	"github.com/shopspring/decimal"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

const (
	// defaultOutputCap is the output to hold if neither the client nor the model sets a cap.
	defaultOutputCap = 32_768
	// likelyOutput is what is expected of a conversation's first answer.
	likelyOutput = 256
)

// quote is a request as one model would get it: how long it is, and what it could cost.
// Making one sends and holds nothing, so previews, counts and routing use it too.
type quote struct {
	model     string
	queue     string // queue names the hosted model whose slot is taken. An adapter takes its base model's.
	upstream  upstream.Upstream
	labels    meter.Labels
	price     pricing.Price
	generates bool
	converses bool
	choices   int64

	// measure fills in these.
	server       dialect.Server
	fit          dialect.Fit
	conversation uint64
	prefix       prompt.Prefix
	previous     prompt.Turn // previous is the part of an earlier turn that this prompt shares.
	size         prompt.Size
	fingerprint  uint64
	mayContinue  bool // mayContinue says that the request looks like a turn of a conversation.

	// These are set once the model is ready.
	info      upstream.Info
	maxTokens int64 // maxTokens is the output cap of each choice, or 0 for none.
	// omitCap leaves the cap out of the request, because the window ends the answer sooner.
	omitCap bool
}

func (g *Gateway) newQuote(r *request, target route.Target) *quote {
	q := &quote{model: target.Name, labels: r.labels, generates: r.in.Endpoint.Generates(), converses: r.in.Endpoint.Converses(), choices: r.choices}
	if target.Name != "" {
		q.upstream = g.upstreams.For(target)
		q.labels = withModel(r.labels, target)
		q.price = g.book.Price(target.Name)
		q.queue = q.upstream.Terms().Queue
	}
	return q
}

// withModel adds to the labels of who is asking those of the model that answers.
func withModel(labels meter.Labels, target route.Target) meter.Labels {
	labels[meter.Model] = target.Name
	labels[meter.Provider] = target.Provider()
	labels[meter.Place] = meter.Local
	if target.Provider() != "" {
		labels[meter.Place] = meter.External
	}
	return labels
}

// measure checks that the model's dialect can take the request, and estimates its prompt.
func (g *Gateway) measure(r *request, q *quote) error {
	q.server = q.upstream.Server(r.in.Endpoint, r.parsed)
	fit, err := q.server.Check(r.parsed)
	if err != nil {
		return err
	}
	q.fit = fit
	q.conversation = prompt.ConversationKey(r.in.Caller.Client, q.model, r.in.Header, r.parsed)
	conversation, _ := g.conversations.Get(q.conversation)
	q.prefix, q.previous = prompt.Compare(r.parsed, conversation.Turns...)
	q.mayContinue = q.converses && (len(r.parsed.Tools) > 0 || prompt.Continues(r.in.Header, r.parsed))
	q.fingerprint = r.fingerprint
	q.size = q.upstream.Measure(r.in.Endpoint, r.parsed, q.previous)
	return nil
}

// outputCap is the output to hold for each choice.
func (q *quote) outputCap() int64 {
	if !q.generates {
		return 0
	}
	return cmp.Or(q.maxTokens, min(defaultOutputCap, cmp.Or(q.price.MaxOutput, defaultOutputCap)))
}

// claim is the most that the request can use.
func (q *quote) claim() quota.Claim {
	return quota.Claim{
		Labels:    q.labels,
		Rates:     q.price.Dearest(q.size.Bound, q.fit.Class),
		Unpriced:  !q.price.Priced(),
		Prompt:    q.size.Bound,
		Estimate:  q.size.Likely,
		Final:     q.size.Final,
		Output:    q.outputCap(),
		Choices:   q.choices,
		Unbounded: q.fit.Unbounded,
	}
}

// expectedTokens is the usage that the request is likely to have.
func (q *quote) expectedTokens() pricing.Tokens {
	tokens := q.splitPrompt(q.size.Likely)
	tokens.Output = min(cmp.Or(q.previous.Output, likelyOutput), q.outputCap()) * q.choices
	return tokens
}

// splitPrompt divides a prompt whose cache reads are not known. What it shares with the previous turn is taken as cached.
func (q *quote) splitPrompt(tokens int64) pricing.Tokens {
	cached := min(q.previous.Prompt, tokens)
	return pricing.Tokens{Fresh: tokens - cached, CacheRead: cached}
}

// listPrice is nil if the model has no price.
func (q *quote) listPrice(tokens pricing.Tokens) *decimal.Decimal {
	if !q.price.Priced() {
		return nil
	}
	return new(q.price.At(tokens.Prompt(), q.fit.Class).List(tokens))
}

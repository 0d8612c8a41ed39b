package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/upstream"
	"launchpad/meter"
	"launchpad/pricing"
)

// Question is a model call of the gateway's own, such as a classifier's or a rewrite's.
type Question struct {
	Purpose        string // Purpose is a few words for the ledger, such as "prompt rewrite".
	Model          string // Model must be hosted.
	System, Prompt string
	ImageURL       string        // ImageURL is a data: URL of an image that goes with the prompt, if any.
	Examples       [][2]string   // Examples are prompts and their answers, shown as earlier turns.
	MaxTokens      int64         // MaxTokens bounds the output, and is required.
	Limit          time.Duration // Limit bounds the load, the queue and the answer together, and is required.
	TopLogprobs    int           // TopLogprobs asks for the likeliest tokens, in Reply.Choice.
}

// Reply is what came of a Question. Tokens, Cost and Took are set after an error too.
type Reply struct {
	Text   string
	Cut    bool         // Cut says that the output cap or the window ended it.
	Choice gjson.Result // Choice is the chat completion's choice, whole.
	Tokens pricing.Tokens
	Cost   decimal.Decimal // Cost is at the model's rates.
	Took   time.Duration
	Row    meter.ID // Row is where Ask recorded the cost, and zero if there was none.
}

// askFunc puts a question to a model, and accounts for its cost in some way.
type askFunc func(context.Context, Question) (Reply, error)

// askNobody is the askFunc of what must cost nothing.
func askNobody(context.Context, Question) (Reply, error) {
	return Reply{}, errors.New("no model is asked for a request that is not sent")
}

// askWithin returns the askFunc of a request on its way, whose row gets the cost however it ends.
// It must be used before the request enters a queue, since the model may have only one slot.
func (g *Gateway) askWithin(r *request) askFunc {
	return func(ctx context.Context, question Question) (Reply, error) {
		if err := g.stay(r); err != nil {
			return Reply{}, err
		}
		reply, err := g.askModel(ctx, r.in.Caller, question)
		r.overhead = r.overhead.Add(reply.Cost)
		return reply, err
	}
}

// Ask puts a question to a hosted model when no request need follow. Before it returns, even
// with an error, the cost is on disk in a row of its own, under the Caller, Header and Traffic of in.
func (g *Gateway) Ask(ctx context.Context, in Incoming, question Question) (Reply, error) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	r := g.newRequest(in)
	reply, err := g.askModel(ctx, in.Caller, question)
	if reply.Tokens == (pricing.Tokens{}) {
		return reply, err
	}
	reply.Row = meter.NewID(r.arrived)
	row := &meter.Row{
		ID: reply.Row, Labels: r.labels, Own: true, Reason: question.Purpose,
		Outcome: meter.Answered, Overhead: reply.Cost, Took: reply.Took,
	}
	row.Labels[meter.Model] = question.Model
	row.Labels[meter.Place] = meter.Local
	if err != nil {
		row.Outcome = meter.Failed
	}
	if err := g.ledger.Commit(row); err != nil {
		return reply, ledgerError(err)
	}
	return reply, err
}

// askModel asks at temperature 0 and without thinking. The question waits in the model's queue as the
// caller's requests do. Its cost is overhead: no limit counts it, so it is scheduled and sent with no hold.
func (g *Gateway) askModel(ctx context.Context, caller *access.Caller, question Question) (Reply, error) {
	target, _ := g.router.Target(question.Model)
	if target.Hosted == nil || question.MaxTokens <= 0 {
		return Reply{}, fmt.Errorf("there is no hosted model %q to ask, or no cap on its answer", question.Model)
	}
	if err := g.ledger.Err(); err != nil {
		return Reply{}, ledgerError(err)
	}
	ctx, cancel := context.WithTimeout(ctx, question.Limit)
	defer cancel()

	// The call is ours, so the caller's own list of models does not restrict it.
	onBehalf := &access.Caller{Client: caller.Client, Weight: caller.Weight, Salt: caller.Salt}
	r := g.newRequest(Incoming{Endpoint: endpoint.Chat, Caller: onBehalf, Body: question.body()})
	defer r.releaseBody()
	if err := g.parse(r); err != nil {
		return Reply{}, err
	}
	r.plan.Thinking = "off"
	a := g.newAttempt(r, target)
	out := newTranscript(r.parsed)
	err := g.sendUnheld(ctx, r, a, out)
	g.endAttempt(r, a, err)

	reply := Reply{Tokens: a.row.Tokens, Cost: a.row.Cost, Took: time.Since(r.arrived)}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return reply, upstream.Unavailable(ctx.Err(), "model %q did not answer within %s", question.Model, question.Limit)
	}
	if err != nil {
		return reply, err
	}
	reply.Choice = gjson.GetBytes(out.writer.Close(nil, a.end), "choices.0")
	reply.Text = reply.Choice.Get("message.content").String()
	reply.Cut = a.end.Reason != dialect.Finished
	return reply, nil
}

// sendUnheld is an attempt without the limits.
func (g *Gateway) sendUnheld(ctx context.Context, r *request, a *attempt, out output) error {
	if err := g.measure(r, a.quote); err != nil {
		return err
	}
	if err := g.joinQueue(ctx, r, a); err != nil {
		return err
	}
	if r.parsed.Images > 0 && !a.quote.info.Profile.Vision { // It would be shown a note, and make the image up.
		return dialect.BadRequest("model %q does not take images", a.quote.model)
	}
	if err := awaitTurn(ctx, r, a); err != nil {
		return err
	}
	return g.send(ctx, r, a, out)
}

// body is the question as a chat request that does not stream.
func (q Question) body() []byte {
	var messages []map[string]any
	say := func(role string, content any) {
		messages = append(messages, map[string]any{"role": role, "content": content})
	}
	if q.System != "" {
		say("system", q.System)
	}
	for _, example := range q.Examples {
		say("user", example[0])
		say("assistant", example[1])
	}
	if q.ImageURL == "" {
		say("user", q.Prompt)
	} else {
		say("user", []map[string]any{{"type": "image_url", "image_url": map[string]string{"url": q.ImageURL}}, {"type": "text", "text": q.Prompt}})
	}
	fields := map[string]any{"model": q.Model, "messages": messages, "max_tokens": q.MaxTokens, "temperature": 0}
	if q.TopLogprobs > 0 {
		fields["logprobs"] = true
		fields["top_logprobs"] = q.TopLogprobs
	}
	body, _ := json.Marshal(fields) // The fields are plain data.
	return body
}

// transcript is the output of a question. Its writer gathers the answer, and renders nothing until it is closed.
type transcript struct{ writer dialect.Writer }

func newTranscript(req *dialect.Request) *transcript {
	t := &transcript{}
	t.Discard(req)
	return t
}

func (t *transcript) Writer() dialect.Writer { return t.writer }
func (t *transcript) Accepted()              {}
func (t *transcript) Flush(bool)             {}

func (t *transcript) Render(data []byte, read func(dst, data []byte) ([]byte, error)) error {
	_, err := read(nil, data)
	return err
}

func (t *transcript) Discard(req *dialect.Request) {
	t.writer = endpoint.Chat.Codec().NewWriter(req, dialect.Head{Model: req.Model})
}

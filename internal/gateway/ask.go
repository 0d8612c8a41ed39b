package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Question is a model call of the gateway's own, such as a classifier's or a rewrite's.
type Question struct {
	Purpose        string // a few words for the ledger, such as "prompt rewrite"
	Model          string // hosted
	System, Prompt string
	Examples       [][2]string   // prompts and their answers, shown as earlier turns
	MaxTokens      int64         // bounds the output; required
	Limit          time.Duration // bounds the load, the queue and the answer together; required
	TopLogprobs    int           // asks for the likeliest tokens, in Reply.Choice
}

// Reply is what came of a Question. Tokens, Cost and Took are set after an error too.
type Reply struct {
	Text   string
	Cut    bool         // the output cap or the window ended it
	Choice gjson.Result // the chat completion's choice, whole
	Tokens pricing.Tokens
	Cost   decimal.Decimal // at the model's rates
	Took   time.Duration
	Row    meter.ID // where Ask recorded the cost; zero if there was none
}

// Ask puts a question to a hosted model on a caller's behalf, at temperature 0
// and without thinking. It waits in the model's queue as the caller's requests
// do. Its cost is overhead: no limit counts it, and it is no request in usage.
//
// Ask is for when no request need follow: before it returns, even with an
// error, the cost is on disk in a row of its own, under the labels of in, whose
// Caller, Header and Traffic are used. Within a request use call.ask instead.
func (g *Gateway) Ask(ctx context.Context, in Incoming, q Question) (Reply, error) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	if err := g.Ledger.Err(); err != nil {
		return Reply{}, ledgerError(err)
	}
	now := time.Now()
	reply, err := g.consult(ctx, in.Caller, q)
	if reply.Tokens == (pricing.Tokens{}) {
		return reply, err
	}
	reply.Row = meter.NewID(now)
	row := &meter.Row{
		ID: reply.Row, Labels: g.tags.labels(in.Caller, in.Header, now), Own: true, Reason: q.Purpose,
		Outcome: meter.Answered, Overhead: reply.Cost, Took: reply.Took,
	}
	row.Labels[meter.Model], row.Labels[meter.Place], row.Labels[meter.Traffic] = q.Model, meter.Local, in.Traffic
	if err != nil {
		row.Outcome = meter.Failed
	}
	if err := g.Ledger.Commit(row); err != nil {
		return reply, ledgerError(err)
	}
	return reply, err
}

// ask is Ask for a request on its way, whose row gets the cost however it ends.
// It must come before the request enters a queue: the model may have one slot.
func (c *call) ask(ctx context.Context, q Question) (Reply, error) {
	reply, err := c.consult(ctx, c.Caller, q)
	c.overhead = c.overhead.Add(reply.Cost)
	return reply, err
}

func (g *Gateway) consult(ctx context.Context, caller *access.Caller, q Question) (reply Reply, err error) {
	target, _ := g.Router.Target(q.Model)
	if target.Hosted == nil || q.MaxTokens <= 0 {
		return reply, fmt.Errorf("there is no hosted model %q to ask, or no cap on its answer", q.Model)
	}
	ctx, cancel := context.WithTimeout(ctx, q.Limit)
	defer cancel()
	heard := &transcript{header: http.Header{}}
	c := &call{Gateway: g, Incoming: Incoming{Codec: chat.Codec{}, Caller: caller, Body: q.body()}, arrived: time.Now(), choices: 1}
	c.out = newAnswer(heard, c.Codec)
	l := c.newLeg(target)
	defer func() {
		l.conclude(err)
		c.out.close(l.end, err)
		reply = Reply{Tokens: l.row.Tokens, Cost: l.row.Cost, Took: time.Since(c.arrived)}
		if err == nil {
			reply.Choice = gjson.Get(heard.String(), "choices.0")
			reply.Text, reply.Cut = reply.Choice.Get("message.content").String(), l.end.Reason != dialect.Finished
		} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = unavailable(ctx.Err(), "model %q did not answer within %s", q.Model, q.Limit)
		}
	}()
	return reply, l.serveUncounted(ctx)
}

// serveUncounted is serve without limits.
func (l *leg) serveUncounted(ctx context.Context) (err error) {
	if l.req, err = l.Codec.ReadRequest(l.Body); err != nil {
		return err
	}
	l.server, l.size, l.hold, l.plan.Thinking = chat.Server{}, sizeOf(l.req, l.previous), &quota.Hold{Capped: true}, "off"
	if err := l.joinQueue(ctx); err != nil {
		return err
	}
	if err := l.awaitTurn(ctx); err != nil {
		return err
	}
	return l.exchange(ctx)
}

func (q Question) body() []byte {
	messages := []map[string]string{{"role": "system", "content": q.System}}
	for _, example := range q.Examples {
		messages = append(messages, map[string]string{"role": "user", "content": example[0]}, map[string]string{"role": "assistant", "content": example[1]})
	}
	messages = append(messages, map[string]string{"role": "user", "content": q.Prompt})
	if q.System == "" {
		messages = messages[1:]
	}
	fields := map[string]any{"model": q.Model, "messages": messages, "max_tokens": q.MaxTokens, "temperature": 0}
	if q.TopLogprobs > 0 {
		fields["logprobs"], fields["top_logprobs"] = true, q.TopLogprobs
	}
	body, _ := json.Marshal(fields) // plain data
	return body
}

// transcript stands where a client would.
type transcript struct {
	bytes.Buffer
	header http.Header
}

func (t *transcript) Header() http.Header { return t.header }
func (t *transcript) WriteHeader(int)     {}

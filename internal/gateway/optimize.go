package gateway

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/meter"
)

// OptimizeHeader asks for prompt optimization with "on", and declines it with "off". In an answer it has the outcome.
const OptimizeHeader = "X-Launchpad-Optimize"

// measureLimit bounds the counting of a prompt's two versions, which the close of its answer waits for.
const measureLimit = 5 * time.Second

// Proposal is a prepared rewrite of the user's last text, and what the user made of it.
type Proposal struct {
	Outcome meter.OptimizationOutcome // unless it is Optimized, the request is sent as it is
	Text    string
	Rewrite meter.Rewrite
}

// optimization is what became of a request's prompt.
type optimization struct {
	record meter.Optimization
	// The two bodies are not from the pool, so they can be counted while the request goes on.
	original, selected []byte
	leastRemoved       int64
	// counts waits for the tokens of the two prompts. It is nil unless they are being counted.
	counts func() (original, selected int64)
}

func wantsOptimization(in *Incoming) (bool, error) {
	switch asked := in.Header.Get(OptimizeHeader); strings.ToLower(asked) {
	case "":
		return in.Caller.Optimize || in.Proposal != nil, nil
	case "on", "true", "1":
		return true, nil
	case "off", "false", "0":
		return false, nil
	default:
		return false, &dialect.Error{Status: http.StatusBadRequest, Message: fmt.Sprintf("the header %s must be on or off, not %.40q", OptimizeHeader, asked)}
	}
}

// optimize replaces the body, and the request with it, so that every later step sees only the selected prompt.
func (g *Gateway) optimize(r *request) error {
	wanted, err := wantsOptimization(&r.in)
	if !wanted || !r.in.Endpoint.Generates() {
		return err
	}
	began := time.Now()
	prompt := optimize.Read(r.in.Body)
	texts := prompt.Texts()
	hash := g.hashKey.Hash(r.in.Caller.Client, texts...)
	o := &optimization{record: meter.Optimization{Outcome: meter.Unchanged, OriginalHash: hash, SelectedHash: hash}}
	var rules optimize.Rules
	switch p := r.in.Proposal; {
	case prompt.HasTools || usesTools(r.parsed):
		o.record.Outcome = meter.Skipped
	case p == nil:
		o.selected, rules = prompt.Tidy("")
	default:
		o.record.Outcome = p.Outcome
		o.record.Rewrite = &p.Rewrite
		if p.Outcome == meter.Optimized {
			o.selected, rules = prompt.Tidy(p.Text)
		}
	}
	if o.selected != nil {
		if err := r.in.Memory.Add(2 * len(o.selected)); err != nil {
			return err
		}
		body := append(pool.Get(len(o.selected))[:0], o.selected...)
		parsed, err := r.in.Endpoint.Codec().ReadRequest(body)
		if err != nil {
			return err
		}
		o.original = r.in.Body
		r.in.Body = body
		r.setParsed(parsed)
		shorter := optimize.Read(body).Texts()
		o.record.Outcome = meter.Optimized
		o.record.Rules = rules.Names()
		o.record.SelectedHash = g.hashKey.Hash(r.in.Caller.Client, shorter...)
		o.leastRemoved = optimize.LeastRemoved(texts, shorter)
	}
	o.record.Took = time.Since(began)
	r.optimization = o
	return nil
}

func usesTools(req *dialect.Request) bool {
	return len(req.Tools) > 0 || req.LoadsTools ||
		slices.ContainsFunc(req.Messages, func(m dialect.Message) bool { return len(m.Calls) > 0 || m.Role == dialect.ToolResult })
}

// shortened reports whether the prompt differs from the client's.
func (o *optimization) shortened() bool { return o != nil && o.record.Outcome == meter.Optimized }

func (o *optimization) releaseBodies() {
	if o != nil {
		o.original = nil
		o.selected = nil
	}
}

// countOptimization has the model's tokenizer count both prompts while the answer is under way.
// A provider is not asked about a request that the cache answers.
func (g *Gateway) countOptimization(r *request, a *attempt) {
	o := r.optimization
	if !o.shortened() {
		return
	}
	o.counts = nil
	if a.row.Cache != "" && a.quote.upstream.Terms().Remote {
		return
	}
	in, model, bodies := r.in, a.quote.model, [2][]byte{o.original, o.selected}
	o.counts = sync.OnceValues(func() (original, selected int64) {
		ctx, cancel := context.WithTimeout(g.lifetime, measureLimit)
		defer cancel()
		original = g.countBody(ctx, in, model, bodies[0])
		if original == 0 {
			return 0, 0
		}
		return original, g.countBody(ctx, in, model, bodies[1])
	})
	go o.counts()
}

// countBody is the length of a body's prompt by a model's tokenizer, or 0 if that cannot say.
func (g *Gateway) countBody(ctx context.Context, in Incoming, model string, body []byte) int64 {
	in.Body = body
	in.Memory = nil
	r := g.newRequest(in)
	defer r.in.Memory.Release()
	target, err := g.authorize(r, model)
	if err != nil || g.parse(r) != nil {
		return 0
	}
	q := g.newQuote(r, target)
	if g.measure(r, q) != nil || !g.countIfServing(ctx, r, q) || !q.size.Counted {
		return 0
	}
	return q.size.Least
}

// addCounts waits for the counts of the two prompts, if there are to be any, and puts them on the row.
func (o *optimization) addCounts(row *meter.Row) {
	if o == nil || o.counts == nil {
		return
	}
	if original, selected := o.counts(); selected > 0 {
		row.Optimization.OriginalTokens = original
		row.Optimization.SelectedTokens = selected
		row.Removed = original - selected
	}
}

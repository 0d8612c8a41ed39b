package gateway

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/meter"
)

// OptimizeHeader asks for prompt optimization with "on", and declines it with "off". In an answer it has the outcome.
const OptimizeHeader = "X-Launchpad-Optimize"

// measureLimit bounds the counting of a prompt's two versions, which the close of its answer waits for.
const measureLimit = 5 * time.Second

// maxCountedBody is the largest body whose two versions are counted, which takes three more copies of it.
// A larger one is credited with the least that was removed.
const maxCountedBody = 8 << 20

// optimization is what became of a request's prompt.
type optimization struct {
	stage optimize.Stage
	// original is the body before it was shortened. It does not go back to the pool, so it can be counted while the request goes on.
	original []byte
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

// optimizerFor returns the stage that optimizes a request's prompt, or nil if that is not wanted.
func (g *Gateway) optimizerFor(r *request) (stage.Stage, error) {
	wanted, err := wantsOptimization(&r.in)
	if !wanted || !r.in.Endpoint.Converses() {
		return nil, err
	}
	r.optimization = &optimization{stage: optimize.Stage{Key: g.hashKey, Client: r.in.Caller.Client, Proposal: r.in.Proposal}}
	return r.optimization, nil
}

// Edit implements stage.Stage. It keeps the body that the optimizer was given, if it shortens that.
func (o *optimization) Edit(ctx context.Context, req *dialect.Request) ([]dialect.Edit, error) {
	edits, err := o.stage.Edit(ctx, req)
	if len(edits) > 0 {
		o.original = req.Body
	}
	return edits, err
}

// shortened reports whether the prompt differs from the client's.
func (o *optimization) shortened() bool { return o != nil && o.stage.Record.Outcome == meter.Optimized }

func (o *optimization) releaseBodies() {
	if o != nil {
		o.original = nil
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
	if len(o.original) > maxCountedBody {
		return
	}
	if a.row.Cache != "" && a.quote.upstream.Terms().Remote {
		return
	}
	// The request's own body is recycled as soon as the answer starts, so the count has a copy.
	selectedBody := bytes.Clone(r.in.Body)
	originalBody := o.original
	in := r.in
	model := a.quote.model
	o.counts = sync.OnceValues(func() (original, selected int64) {
		ctx, cancel := context.WithTimeout(g.lifetime, measureLimit)
		defer cancel()
		original = g.countBody(ctx, in, model, originalBody)
		if original == 0 {
			return 0, 0
		}
		return original, g.countBody(ctx, in, model, selectedBody)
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

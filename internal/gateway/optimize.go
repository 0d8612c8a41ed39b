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
	"launchpad/internal/route"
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
	// The two bodies are not the pool's, so they can be counted while the request goes on.
	original, selected []byte
	leastRemoved       int64
}

func (c *call) wantsOptimization() (bool, error) {
	switch asked := c.Header.Get(OptimizeHeader); strings.ToLower(asked) {
	case "":
		return c.Caller.Optimize || c.Proposal != nil, nil
	case "on", "true", "1":
		return true, nil
	case "off", "false", "0":
		return false, nil
	default:
		return false, &dialect.Error{Status: http.StatusBadRequest, Message: fmt.Sprintf("the header %s must be on or off, not %.40q", OptimizeHeader, asked)}
	}
}

// optimize replaces the body, and the request with it, so that every later step sees only the selected prompt.
func (c *call) optimize() error {
	if wanted, err := c.wantsOptimization(); !wanted || c.req.Embeds {
		return err
	}
	if len(c.Body) > largeBody {
		c.tidying <- struct{}{}
		defer func() { <-c.tidying }()
	}
	began, prompt := time.Now(), optimize.Read(c.Body)
	texts := prompt.Texts()
	hash := c.HashKey.Hash(c.Caller.Client, texts...)
	o := &optimization{record: meter.Optimization{Outcome: meter.Unchanged, OriginalHash: hash, SelectedHash: hash}}
	var rules optimize.Rules
	switch p := c.Proposal; {
	case prompt.HasTools || usesTools(c.req):
		o.record.Outcome = meter.Skipped
	case p == nil:
		o.selected, rules = prompt.Tidy("")
	default:
		if o.record.Outcome, o.record.Rewrite = p.Outcome, &p.Rewrite; p.Outcome == meter.Optimized {
			o.selected, rules = prompt.Tidy(p.Text)
		}
	}
	if o.selected != nil {
		if err := c.room.widen(2 * len(o.selected)); err != nil {
			return err
		}
		body := append(pool.Get(len(o.selected))[:0], o.selected...)
		req, err := c.Codec.ReadRequest(body)
		if err != nil {
			return err
		}
		o.original, c.Body, c.req = c.Body, body, req
		shorter := optimize.Read(body).Texts()
		o.record.Outcome, o.record.Rules, o.record.SelectedHash = meter.Optimized, rules.Names(), c.HashKey.Hash(c.Caller.Client, shorter...)
		o.leastRemoved = optimize.LeastRemoved(texts, shorter)
	}
	o.record.Took, c.optimized = time.Since(began), o
	if c.out != nil {
		c.out.header.Set(OptimizeHeader, string(o.record.Outcome))
	}
	return nil
}

func usesTools(req *dialect.Request) bool {
	return len(req.Tools) > 0 || req.LoadsTools ||
		slices.ContainsFunc(req.Messages, func(m dialect.Message) bool { return len(m.Calls) > 0 || m.Role == dialect.ToolResult })
}

// shortened reports whether the prompt differs from the client's.
func (o *optimization) shortened() bool { return o != nil && o.record.Outcome == meter.Optimized }

func (o *optimization) letGo() {
	if o != nil {
		o.original, o.selected = nil, nil
	}
}

// measure has the model's tokenizer count both prompts while the answer is under way.
// A provider is not asked about a request that the cache answers.
func (l *leg) measure() {
	if !l.optimized.shortened() || l.row.Cache != "" && l.target.External != nil {
		return
	}
	g, in, target, bodies := l.Gateway, l.Incoming, l.target, [2][]byte{l.optimized.original, l.optimized.selected}
	l.counts = sync.OnceValue(func() (counts [2]int64) {
		ctx, cancel := context.WithTimeout(g.Lifetime, measureLimit)
		defer cancel()
		for i, body := range bodies {
			if counts[i] = g.countBody(ctx, in, target, body); counts[i] == 0 {
				return [2]int64{}
			}
		}
		return counts
	})
	go l.counts()
}

// countBody is the length of a request's prompt by the model's tokenizer, or 0 if that cannot say.
func (g *Gateway) countBody(ctx context.Context, in Incoming, target route.Target, body []byte) int64 {
	in.Body = body
	c := &call{Gateway: g, Incoming: in}
	c.req, _ = in.Codec.ReadRequest(body) // it has been read before
	l := c.newLeg(target)
	if l.countUnsent(ctx) != nil || !l.size.counted {
		return 0
	}
	return l.size.least
}

// recordOptimization must come before the row is compared. A row that is still in flight does not wait for the counts.
func (l *leg) recordOptimization(row *meter.Row) {
	if l.optimized == nil {
		return
	}
	record := l.optimized.record
	if row.Optimization = &record; !l.billed {
		return
	}
	row.Removed = l.optimized.leastRemoved
	if l.counts != nil {
		if counts := l.counts(); counts[0] > 0 {
			record.OriginalTokens, record.SelectedTokens, row.Removed = counts[0], counts[1], counts[0]-counts[1]
		}
	}
}

package gateway

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
)

// A form is what a model needs of a request, beyond what its profile says. The zero form is the usual one.
type form struct {
	template         dialect.Template
	noImages, noPDFs bool
}

// These are the histories that strict chat templates take, from the least changed to the most.
var (
	mistralHistory = dialect.Template{Alternates: true, CallIDs: dialect.NineCharacterIDs}
	serialHistory  = mistralHistory.With(dialect.Template{SingleCall: true, NoTextBesideReasoning: true})
	plainHistory   = serialHistory.With(dialect.Template{NoToolRole: true})
)

// formsKept is the number of conversations whose form is remembered.
const formsKept = 50_000

// forms remembers the form that a model was found to need. That holds for one conversation,
// since the refusal may have been that conversation's fault, and must not change another's prompts.
type forms = lru.Cache[uint64, form]

func newForms() *forms {
	remembered, _ := lru.New[uint64, form](formsKept) // It fails only on a size below 1.
	return remembered
}

// sendFitted is send for a model whose rules may not all be known. If the model calls the
// request invalid, it is sent in stricter forms. The first that is taken is kept for the conversation.
func (g *Gateway) sendFitted(ctx context.Context, r *request, a *attempt, out output) error {
	repairs := a.row.Repairs
	a.row.Repairs.Add(r.fitting.repairsFor(r.parsed, a.quote)...)
	refusal := g.send(ctx, r, a, out)
	if !mayRefit(ctx, r, a, refusal) {
		return refusal
	}
	tried := [][sha256.Size]byte{g.hashOfBody(r, a.quote)}
	for _, next := range stricterForms(r, a.quote) {
		if err := g.takeForm(ctx, r, a, next); err != nil {
			return err
		}
		body := g.hashOfBody(r, a.quote)
		if slices.Contains(tried, body) {
			continue
		}
		tried = append(tried, body)
		a.row.Repairs = repairs
		a.row.Repairs.Add(r.fitting.repairsFor(r.parsed, a.quote)...)
		a.extraTries = a.tries
		out.Discard(r.parsed)
		err := g.send(ctx, r, a, out)
		if mayRefit(ctx, r, a, err) {
			continue
		}
		if err == nil || a.progress.started || Explain(err).Code == dialect.CodeContextLength {
			g.forms.Add(r.fitting.conversation, next)
		}
		return err
	}
	a.row.Repairs = repairs
	return refusal
}

// mayRefit reports whether the model itself refused the request as not valid, at no cost and before any answer.
func mayRefit(ctx context.Context, r *request, a *attempt, err error) bool {
	if err == nil || ctx.Err() != nil || a.tries == 0 || a.billed || a.progress.started || !r.canResend() || !a.quote.converses {
		return false
	}
	failure := Explain(err)
	return failure.Status == http.StatusBadRequest && failure.Code != dialect.CodeContextLength
}

// takeForm puts the request in another form. What was held for its images and PDFs covers the text that replaces them.
func (g *Gateway) takeForm(ctx context.Context, r *request, a *attempt, next form) error {
	before := r.fitting.form
	r.fitting.form = next
	if next.noImages == before.noImages && next.noPDFs == before.noPDFs {
		return nil
	}
	return g.fitMedia(ctx, r, a.quote, loadDeadline(r, a))
}

// hashOfBody tells whether a form makes any difference to what the model is sent.
func (g *Gateway) hashOfBody(r *request, q *quote) [sha256.Size]byte {
	call := g.newCall(r, q)
	return sha256.Sum256(call.Server.AppendRequest(nil, call.Request, call.Sending))
}

// repairsFor names what is mended in a request for the quote's model, beside what its dialect has named.
func (f *fitting) repairsFor(req *dialect.Request, q *quote) repair.List {
	repairs := f.repairs
	rules := f.form.template
	if !q.upstream.Terms().Remote {
		rules = rules.With(q.info.Profile.Template)
	}
	if rules == (dialect.Template{}) {
		return repairs
	}
	_, rearranged := rules.Fit(req.Messages)
	repairs.Add(rearranged...)
	if rules.NeedsReasoning {
		repairs.Add(repair.MissingReasoning)
	}
	if rules.NoForcedCalls && req.ForcesCall() {
		repairs.Add(repair.ForcedCall)
	}
	if rules.CompilesSchemas && len(req.Relaxed("")) > 0 {
		repairs.Add(repair.Schema)
	}
	if rules.Translated {
		repairs.Add(repair.RequestOptions)
	}
	return repairs
}

// stricterForms lists the forms to try after a refusal, with those that lose least first.
func stricterForms(r *request, q *quote) (stricter []form) {
	current := r.fitting.form
	histories := []dialect.Template{mistralHistory, serialHistory, plainHistory}
	if terms := q.upstream.Terms(); terms.Remote {
		histories = providerHistories(r, q, terms.Provider)
	}
	for _, base := range lossesToTry(r, q, current) {
		for _, history := range histories {
			next := base
			next.template = base.template.With(history)
			stricter = append(stricter, next)
		}
	}
	return stricter
}

func providerHistories(r *request, q *quote, kind provider.Kind) []dialect.Template {
	req := r.parsed
	histories := []dialect.Template{{}}
	switch kind {
	case provider.Compatible:
		strict := mistralHistory.With(dialect.Template{NoReasoning: true, CompilesSchemas: true})
		histories = append(histories, dialect.Template{NeedsReasoning: true}, strict)
	case provider.Anthropic:
		// A client that named this model is told of its mistake. One that was routed here could not know better.
		laterSystem := slices.ContainsFunc(req.Messages[1:], func(m dialect.Message) bool { return m.Role == dialect.System })
		hasOptions := req.Temperature != nil || req.TopP != nil || req.TopK != nil || req.Stop != nil || req.Thinking != "" || req.Effort != ""
		if !strings.HasSuffix(q.model, "/"+r.model) && q.model != r.model && (hasOptions || laterSystem || req.Prefill) {
			histories = append(histories, dialect.Template{Translated: true})
		}
	default:
	}
	return histories
}

// lossesToTry returns the current form, and then what a provider's model may lack: forced calls, PDFs and sight.
func lossesToTry(r *request, q *quote, current form) []form {
	losses := []form{current}
	if !q.upstream.Terms().Remote {
		return losses
	}
	if r.parsed.ForcesCall() {
		current.template.NoForcedCalls = true
		losses = append(losses, current)
	}
	if q.fit.PDF && !q.size.Counted { // A model that counted a PDF's tokens can read it.
		current.noPDFs = true
		losses = append(losses, current)
	}
	if r.parsed.Images > 0 {
		current.noImages = true
		losses = append(losses, current)
	}
	return losses
}

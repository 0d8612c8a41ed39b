package gateway

import (
	"slices"
	"strings"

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

// stricterForms lists the forms to try after a refusal, with those that lose least first.
func (g *Gateway) stricterForms(r *request, q *quote) (stricter []form) {
	current := r.fitting.form
	histories := []dialect.Template{mistralHistory, serialHistory, plainHistory}
	if target, _ := g.router.Target(q.model); target.External != nil {
		histories = providerHistories(r, q, target.External.Kind())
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

package gateway

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
)

// formsKept is the number of conversations whose form is remembered.
const formsKept = 50_000

// fitting is how a request is fitted to the model of its current attempt.
type fitting struct {
	// original is the request before its images and PDFs were fitted. It is nil if there are none.
	original *dialect.Request
	// conversation is the key under which form is remembered.
	conversation uint64
	form         form
	// repairs and notices say what became of the images and PDFs.
	repairs repair.List
	notices []string
}

// forms remembers the form that a model was found to need. That holds for one conversation,
// since the refusal may have been that conversation's fault, and must not change another's prompts.
type forms = lru.Cache[uint64, form]

func newForms() *forms {
	remembered, _ := lru.New[uint64, form](formsKept) // It fails only on a size below 1.
	return remembered
}

// fit readies a request that has been measured for the quote's model, and measures it again if it changes.
// loadBy is as in fitMedia.
func (g *Gateway) fit(ctx context.Context, r *request, q *quote, loadBy time.Time) error {
	r.fitting = fitting{original: r.fitting.original, conversation: q.conversation}
	if r.fitting.original != nil {
		r.fitting.conversation = prompt.ConversationKey(r.in.Caller.Client, q.model, r.in.Header, r.fitting.original)
	} else if hasMedia(r.parsed) {
		r.fitting.original = r.parsed
	}
	r.fitting.form, _ = g.forms.Get(r.fitting.conversation)

	measured := r.parsed
	if err := g.fitMedia(ctx, r, q, loadBy); err != nil || r.parsed == measured {
		return err
	}
	if err := g.measure(r, q); err != nil {
		return err
	}
	for _, notice := range r.fitting.notices {
		q.fit.Notice("%s", notice)
	}
	return nil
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

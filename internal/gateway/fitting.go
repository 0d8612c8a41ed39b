package gateway

import (
	"context"
	"time"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
)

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

package gateway

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage/media"
)

const (
	// mediaLimit bounds the reading of a request's new images and PDFs. It leaves time for the model's own queue.
	mediaLimit = 2 * time.Minute
	// maxDescription is in tokens. It is far less than what is held for an image.
	maxDescription = 1500
)

func hasMedia(req *dialect.Request) bool { return req.Images > 0 || req.Has(dialect.PDFPart) }

// abilities says what the quote's model can read. An engine tells that only once it has loaded, which it is given until loadBy to do.
func (g *Gateway) abilities(ctx context.Context, r *request, q *quote, loadBy time.Time) (media.Abilities, error) {
	var can media.Abilities
	if loadBy.IsZero() && !q.upstream.Serving() {
		if q.upstream.Status().Vision {
			can.Formats = media.CommonFormats
		}
	} else {
		if !loadBy.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, loadBy)
			defer cancel()
		}
		info, err := q.upstream.Ready(ctx)
		if err != nil {
			return can, err
		}
		can = q.upstream.Abilities(info)
	}
	if r.fitting.form.noImages || g.router.TakesNoImages(q.model) {
		can.Formats = nil
	}
	can.PDFs = can.PDFs && !r.fitting.form.noPDFs
	can.Window = q.upstream.Status().Window
	return can, nil
}

// fitMedia makes the request's images and PDFs into what the quote's model can read, starting from
// what the client sent. With no loadBy it is for a request that is not sent, and loads and asks no model.
func (g *Gateway) fitMedia(ctx context.Context, r *request, q *quote, loadBy time.Time) error {
	original := r.fitting.original
	if original == nil {
		return nil
	}
	can, err := g.abilities(ctx, r, q, loadBy)
	if err != nil {
		return err
	}
	s := &media.Stage{
		Store: g.media, Log: g.log, Client: r.in.Caller.Client, Model: can, Describer: g.router.VisionModel().Value.Model,
		Reserve: func(bytes int) (func(), error) {
			reservation := g.Reserve(r.in.Caller)
			return reservation.Release, reservation.Add(bytes)
		},
	}
	if !loadBy.IsZero() {
		s.Describe = g.describeWithin(r, s.Describer)
	}
	working, cancel := context.WithTimeout(ctx, min(mediaLimit, time.Until(r.statusDeadline())/2))
	defer cancel()
	edits, err := s.Edit(working, original)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	if can.PDFs && original.Has(dialect.PDFPart) {
		texts, err := g.textsOfSecretPDFs(working, r, s, original)
		if err != nil {
			return err
		}
		edits = append(edits, texts...)
		r.guarding.hasReadPDFs = true
	}
	r.fitting.repairs = s.Repairs
	r.fitting.notices = s.Notices
	return g.rewrite(ctx, r, original, edits)
}

// rewrite makes the request one with some edits. It reserves the memory first, since edits can make a small body large.
func (g *Gateway) rewrite(ctx context.Context, r *request, original *dialect.Request, edits []dialect.Edit) error {
	r.parsed = original
	if len(edits) == 0 {
		return nil
	}
	size := original.SizeAfter(edits)
	// One copy of the new body is kept, and one is sent.
	if err := r.in.Memory.Add(2*size + original.Footprint()); err != nil {
		return err
	}
	done, err := g.memory.WaitToParse(ctx, size)
	if err != nil {
		return err
	}
	defer done()
	edited, err := original.Rewrite(edits)
	if err != nil {
		return err
	}
	r.parsed = r.search.applyTo(edited)
	return nil
}

// describeWithin returns a function that asks the vision model about an image, at the request's cost.
// Several goroutines may call it at once.
func (g *Gateway) describeWithin(r *request, model string) func(context.Context, string) (string, error) {
	var mu sync.Mutex
	return func(ctx context.Context, url string) (string, error) {
		reply, err := g.askModel(ctx, r.in.Caller, Question{
			Purpose: "image description", Model: model, Prompt: media.Instructions, ImageURL: url, MaxTokens: maxDescription, Limit: mediaLimit,
		})
		mu.Lock()
		defer mu.Unlock()
		r.overhead = r.overhead.Add(reply.Cost)
		if err != nil {
			return "", fmt.Errorf("the vision model %q failed with status %d", model, Explain(err).Status) // Its words could quote the image.
		}
		if reply.Cut {
			return reply.Text + "\n[the description was cut here]", nil
		}
		return reply.Text, nil
	}
}

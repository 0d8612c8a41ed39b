package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"launchpad/internal/admin/playground"
)

func (a *api) playground() {
	route(a, "GET /playground/models", "List the Playground's models", func(string, *none) ([]string, error) { return a.Playground.Models(), nil })
	play(a, "POST /playground/preview", "Preview a prompt", a.Playground.Preview)
	play(a, "POST /playground/proposals", "Propose a shorter prompt", a.Playground.Propose)

	run := playOperation("POST /playground/runs", "Run a prompt")
	run.Description = "The answer streams as OpenAI chat does, and so do the gateway's refusals. Its X-Request-Id header names its receipt."
	huma.Register(a.huma, run, func(ctx context.Context, in *body[playground.Run]) (*huma.StreamResponse, error) {
		serve, err := a.Playground.Prepare(actor(ctx), in.Body)
		return &huma.StreamResponse{Body: func(out huma.Context) { serve(ctx, humagin.Unwrap(out).Writer) }}, a.explain(err)
	})
}

// play is route for work that ends when its caller leaves.
func play[In, Out any](a *api, pattern, summary string, handle func(ctx context.Context, by string, in In) (Out, error)) {
	huma.Register(a.huma, playOperation(pattern, summary), func(ctx context.Context, in *body[In]) (*body[Out], error) {
		out, err := handle(ctx, actor(ctx), in.Body)
		return &body[Out]{out}, a.explain(err)
	})
}

func playOperation(pattern, summary string) huma.Operation {
	op := operation(pattern, summary)
	op.MaxBodyBytes = playground.MaxBytes
	return op
}

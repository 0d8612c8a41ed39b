package gateway

import (
	"context"

	"launchpad/internal/gateway/stage"
)

// runStages has the stages edit a request. Every later step sees only the edited one.
// A new stage is added to the list here, at its place in the order.
func (g *Gateway) runStages(ctx context.Context, r *request) error {
	var stages []stage.Stage
	optimizer, err := g.newOptimizer(&r.in)
	if err != nil {
		return err
	}
	if optimizer != nil {
		stages = append(stages, optimizer)
	}

	edited, err := stage.Run(ctx, r.parsed, stages...)
	if err != nil {
		return err
	}
	var original []byte
	if edited != r.parsed {
		// One copy of the new body is sent, and one may be counted.
		if err := r.in.Memory.Add(2 * len(edited.Body)); err != nil {
			return err
		}
		original = r.in.Body
		r.in.Body = edited.Body
		r.setParsed(edited)
	}
	if optimizer != nil {
		r.optimization = optimizationOf(optimizer, original)
	}
	return nil
}

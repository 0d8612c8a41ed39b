// Package stage runs the steps that edit a request before it is sent. Each
// subpackage is one stage, and the gateway's stages.go says when each runs.
package stage

import (
	"context"

	"launchpad/internal/dialect"
)

// A Stage edits the texts and images of a request. It is made for one request,
// so it can keep what it found for the receipt.
type Stage interface {
	// Edit reads req.Spans and returns the edits to make, if any. It must not
	// change req. An error refuses the request, and a *dialect.Error says how.
	//
	// The edit of a span must depend on no later span, and must be the same in
	// every turn. Otherwise the next turn's prompt would miss the prefix cache.
	Edit(ctx context.Context, req *dialect.Request) ([]dialect.Edit, error)
}

// Run gives each stage the request as the stages before it left it, and stops
// at the first error. It returns req itself if no stage made an edit.
func Run(ctx context.Context, req *dialect.Request, stages ...Stage) (*dialect.Request, error) {
	for _, s := range stages {
		edits, err := s.Edit(ctx, req)
		if err != nil {
			return nil, err
		}
		req, err = req.Rewrite(edits)
		if err != nil {
			return nil, err
		}
	}
	return req, nil
}

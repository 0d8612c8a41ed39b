package gateway

import (
	"context"

	"launchpad/internal/gateway/stage"
)

// Most stages edit a request once, whichever model answers, and are listed here. The media stage
// depends on what a model can read, so fitMedia runs it in each attempt, after these.

// stagesInOrder has a function for each stage. It returns the stage for one request, or nil if the request does not want it.
// The optimizer stays last: a provider may be asked to count its input, which must have had every other edit.
var stagesInOrder = []func(*Gateway, *request) (stage.Stage, error){
	(*Gateway).optimizerFor,
}

// runStages has the stages edit a request. Every later step sees only the edited one.
func (g *Gateway) runStages(ctx context.Context, r *request) error {
	var stages []stage.Stage
	for _, stageFor := range stagesInOrder {
		s, err := stageFor(g, r)
		if err != nil {
			return err
		}
		if s != nil {
			stages = append(stages, s)
		}
	}
	edited, err := stage.Run(ctx, r.parsed, stages...)
	if err != nil || edited == r.parsed {
		return err
	}
	if err := g.stay(r); err != nil {
		return err
	}
	r.in.Body = edited.Body
	r.setParsed(edited)
	// One copy of the new body is sent, and one may be counted.
	return r.in.Memory.Add(2 * len(edited.Body))
}

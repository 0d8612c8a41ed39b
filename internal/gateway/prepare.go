package gateway

import (
	"context"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
	"launchpad/meter"
)

// prepare parses a request, finds the models that may serve it, and runs the stages that edit it.
// Serving, counting and previewing all start here. Automatic routing calls ask for its classifier.
func (g *Gateway) prepare(ctx context.Context, r *request, ask askFunc) error {
	if err := g.parseRouteAndEdit(ctx, r); err != nil {
		return err
	}
	if r.parsed.RefersBack {
		if err := g.resolveReferences(r); err != nil {
			return err
		}
		if err := g.parseRouteAndEdit(ctx, r); err != nil {
			return err
		}
	}
	if r.plan.Auto {
		if err := g.routeAuto(ctx, r, ask); err != nil {
			return err
		}
	}
	r.repeatKey = g.repeatKey(r)
	return nil
}

// parseRouteAndEdit is the part of prepare that takes memory in proportion to the body.
// It only parses a request that refers back.
func (g *Gateway) parseRouteAndEdit(ctx context.Context, r *request) error {
	done, err := g.memory.WaitToParse(ctx, len(r.in.Body))
	if err != nil {
		return err
	}
	defer done()
	if err := g.parse(r); err != nil || r.parsed.RefersBack {
		return err
	}
	g.placeInConversation(r)
	r.plan, err = g.router.Resolve(r.in.Caller, r.model)
	if err != nil {
		return err
	}
	r.storeInput()
	if err := g.runStages(ctx, r); err != nil {
		return err
	}
	g.planSearch(r)
	return nil
}

func (g *Gateway) parse(r *request) error {
	parsed, err := r.in.Endpoint.Codec().ReadRequest(r.in.Body)
	if err != nil {
		return err
	}
	r.setParsed(parsed)
	g.tags.report(&r.labels, meter.EndUser, parsed.EndUser, r.arrived)
	return r.in.Memory.Add(parsed.Footprint())
}

// setParsed also copies out what is needed after the body has been released.
func (r *request) setParsed(parsed *dialect.Request) {
	r.parsed = r.search.applyTo(parsed)
	r.model = parsed.Model
	r.choices = parsed.Choices
	r.fingerprint = prompt.Fingerprint(r.in.Caller.Client, parsed)
}

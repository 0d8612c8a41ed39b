package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/gateway"
	routing "launchpad/internal/route"
)

type modeChange struct {
	Mechanism string       `json:"mechanism" doc:"routing, rules or classifier."`
	Mode      routing.Mode `json:"mode" doc:"off, shadow or on."`
	Confirm   bool         `json:"confirm,omitempty" doc:"Must be true to turn a mechanism on."`
}

type tierRules struct {
	Rules       []routing.TierRule `json:"rules" doc:"The first that matches sets the tier."`
	DefaultTier routing.Quality    `json:"default_tier,omitempty" doc:"Left out, it stays as it is."`
}

type recommendationList struct {
	Recommendations []admin.Recommendation `json:"recommendations"`
}

func (a *api) autoRouting() {
	route(a, "GET /routing", "Get the settings of automatic routing", func(string, *none) (routing.Auto, error) {
		return a.Router.Auto(), nil
	})
	route(a, "PUT /routing/mode", "Set a mechanism's mode", func(by string, in *body[modeChange]) (routing.Auto, error) {
		return a.EditRouting(by, routing.SetMode(in.Body.Mechanism, in.Body.Mode, in.Body.Confirm))
	})
	route(a, "PUT /routing/models", "Set a model's quality tier", func(by string, in *body[routing.Rating]) (routing.Auto, error) {
		return a.EditRouting(by, routing.Rate(in.Body))
	})
	route(a, "DELETE /routing/models/{name}", "Remove a model's quality tier", func(by string, in *named) (routing.Auto, error) {
		return a.EditRouting(by, routing.Unrate(in.Name))
	})
	route(a, "PUT /routing/rules", "Replace the routing rules", func(by string, in *body[tierRules]) (routing.Auto, error) {
		edits := []routing.Edit{routing.SetRules(func([]routing.TierRule) []routing.TierRule { return in.Body.Rules })}
		if in.Body.DefaultTier != "" {
			edits = append(edits, routing.SetDefaultTier(in.Body.DefaultTier))
		}
		return a.EditRouting(by, edits...)
	})
	route(a, "PUT /routing/classifier", "Set the classifier", func(by string, in *body[routing.Classifying]) (routing.Auto, error) {
		return a.EditRouting(by, routing.SetClassifier(in.Body))
	})
	huma.Register(a.huma, operation("POST /routing/try", "Try a routing decision"), func(ctx context.Context, in *body[gateway.Trial]) (*body[gateway.Verdict], error) {
		verdict, err := a.TryRouting(ctx, in.Body)
		return &body[gateway.Verdict]{verdict}, a.explain(err)
	})
	route(a, "GET /recommendations", "List recommendations", func(string, *none) (recommendationList, error) {
		all, err := a.Recommendations()
		return recommendationList{all}, err
	})
}

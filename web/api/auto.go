package api

import (
	"net/http"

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
	route(a, operation{"GET /routing", "get-settings-of-automatic-routing", http.StatusOK, admin.View, "Get the settings of automatic routing"},
		func(c call, _ *none) (routing.Auto, error) {
			return a.service.Routing(c.who)
		})
	route(a, operation{"PUT /routing/mode", "set-mechanism-mode", http.StatusOK, admin.Change, "Set a mechanism's mode"},
		func(c call, in *body[modeChange]) (routing.Auto, error) {
			return a.service.EditRouting(c.who, routing.SetMode(in.Body.Mechanism, in.Body.Mode, in.Body.Confirm))
		})
	route(a, operation{"PUT /routing/models", "set-model-quality-tier", http.StatusOK, admin.Change, "Set a model's quality tier"},
		func(c call, in *body[routing.Rating]) (routing.Auto, error) {
			return a.service.EditRouting(c.who, routing.Rate(in.Body))
		})
	route(a, operation{"DELETE /routing/models/{name}", "remove-model-quality-tier", http.StatusOK, admin.Change, "Remove a model's quality tier"},
		func(c call, in *named) (routing.Auto, error) {
			return a.service.EditRouting(c.who, routing.Unrate(in.Name))
		})
	route(a, operation{"PUT /routing/rules", "replace-routing-rules", http.StatusOK, admin.Change, "Replace the routing rules"},
		func(c call, in *body[tierRules]) (routing.Auto, error) {
			edits := []routing.Edit{routing.SetRules(func([]routing.TierRule) []routing.TierRule { return in.Body.Rules })}
			if in.Body.DefaultTier != "" {
				edits = append(edits, routing.SetDefaultTier(in.Body.DefaultTier))
			}
			return a.service.EditRouting(c.who, edits...)
		})
	route(a, operation{"PUT /routing/classifier", "set-classifier", http.StatusOK, admin.Change, "Set the classifier"},
		func(c call, in *body[routing.Classifying]) (routing.Auto, error) {
			return a.service.EditRouting(c.who, routing.SetClassifier(in.Body))
		})
	route(a, operation{"POST /routing/try", "try-routing-decision", http.StatusOK, admin.Change, "Try a routing decision"},
		func(c call, in *body[gateway.Trial]) (gateway.Verdict, error) {
			return a.service.TryRouting(c.ctx, c.who, in.Body)
		})
	route(a, operation{"GET /recommendations", "list-recommendations", http.StatusOK, admin.View, "List recommendations"},
		func(c call, _ *none) (recommendationList, error) {
			all, err := a.service.Recommendations(c.who)
			return recommendationList{all}, err
		})
}

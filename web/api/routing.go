package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/gateway"
	routing "launchpad/internal/route"
	"launchpad/internal/store/setting"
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
	revised(a, operation{"GET /routing", "get-settings-of-automatic-routing", http.StatusOK, admin.View, "Get the settings of automatic routing"},
		func(c call, _ *none) (setting.Current[routing.Auto], error) {
			return a.service.Routing(c.who)
		})
	revised(a, operation{"PUT /routing/mode", "set-mechanism-mode", http.StatusOK, admin.Change, "Set a mechanism's mode"},
		func(c call, in *body[modeChange]) (setting.Current[routing.Auto], error) {
			return a.service.EditRouting(c.who, c.ifMatch, routing.SetMode(in.Body.Mechanism, in.Body.Mode, in.Body.Confirm))
		})
	revised(a, operation{"PUT /routing/models", "set-model-quality-tier", http.StatusOK, admin.Change, "Set a model's quality tier"},
		func(c call, in *body[routing.Rating]) (setting.Current[routing.Auto], error) {
			return a.service.EditRouting(c.who, c.ifMatch, routing.Rate(in.Body))
		})
	revised(a, operation{"DELETE /routing/models/{name}", "remove-model-quality-tier", http.StatusOK, admin.Change, "Remove a model's quality tier"},
		func(c call, in *named) (setting.Current[routing.Auto], error) {
			return a.service.EditRouting(c.who, c.ifMatch, routing.Unrate(in.Name))
		})
	revised(a, operation{"PUT /routing/rules", "replace-routing-rules", http.StatusOK, admin.Change, "Replace the routing rules"},
		func(c call, in *body[tierRules]) (setting.Current[routing.Auto], error) {
			edits := []routing.Edit{routing.SetRules(func([]routing.TierRule) []routing.TierRule { return in.Body.Rules })}
			if in.Body.DefaultTier != "" {
				edits = append(edits, routing.SetDefaultTier(in.Body.DefaultTier))
			}
			return a.service.EditRouting(c.who, c.ifMatch, edits...)
		})
	revised(a, operation{"PUT /routing/classifier", "set-classifier", http.StatusOK, admin.Change, "Set the classifier"},
		func(c call, in *body[routing.Classifying]) (setting.Current[routing.Auto], error) {
			return a.service.EditRouting(c.who, c.ifMatch, routing.SetClassifier(in.Body))
		})
	revised(a, operation{"GET /vision", "get-vision-model", http.StatusOK, admin.View, "Get the model that describes images"},
		func(c call, _ *none) (setting.Current[routing.Vision], error) {
			return a.service.VisionModel(c.who)
		})
	revised(a, operation{"PUT /vision", "set-vision-model", http.StatusOK, admin.Change, "Set the model that describes images"},
		func(c call, in *body[routing.Vision]) (setting.Current[routing.Vision], error) {
			return a.service.SetVisionModel(c.who, c.ifMatch, in.Body)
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

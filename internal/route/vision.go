package route

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// Vision names the model that describes images for the models that cannot see.
type Vision struct {
	Model string `json:"model" doc:"A hosted model that takes images, or blank for none."`
}

var visionSetting = setting.Definition[Vision]{Table: "vision"}

// VisionModel returns the setting.
func (r *Router) VisionModel() setting.Current[Vision] { return r.vision.Get() }

// SetVisionModel changes the setting, and returns it as it will be stored.
// Whether a model can see is not always known until it has loaded, so only one that is serving is refused for that.
func (r *Router) SetVisionModel(change *setting.Change, seen setting.Revision, typed Vision) (Vision, error) {
	typed.Model = strings.TrimSpace(typed.Model)
	target, _ := r.Target(typed.Model)
	switch {
	case typed.Model == "":
	case target.Hosted == nil:
		return typed, problem.Invalid("model", "there is no hosted model named %.100q; it is shown every client's images, so it stays on this appliance", typed.Model)
	case target.Hosted.Serving() && !target.Hosted.Vision():
		return typed, problem.Invalid("model", "%s does not take images; if it does, give it vision: true", typed.Model)
	}
	return typed, r.vision.Set(change, seen, typed)
}

// TakesNoImages reports whether an administrator has said, in a model's rating, that it cannot see.
func (r *Router) TakesNoImages(model string) bool {
	return slices.ContainsFunc(r.Auto().Ratings, func(rating Rating) bool { return rating.Model == model && rating.NoImages })
}

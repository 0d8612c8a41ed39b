package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// ModelDetail is a model's condition and settings.
type ModelDetail struct {
	Model
	Spec      engine.Spec      `json:"spec" doc:"With its credentials hidden. Sent back as it is, it keeps them."`
	FileOwned bool             `json:"file_owned" doc:"The config file declares it, so it can only be restarted here."`
	Default   bool             `json:"default"`
	Revision  setting.Revision `json:"revision" doc:"Changes when the model is replaced, or begins to be."`
	// FailedSpec is nil unless a replacement has failed, and has not been dismissed.
	FailedSpec *engine.Spec `json:"failed_spec,omitempty" doc:"The settings of a replacement that failed, with their credentials hidden. Sent back as it is, it keeps them."`
	WhenDown   string       `json:"when_down,omitempty" doc:"What becomes of its requests, while it has failed."`
	Shadowed   []string     `json:"shadowed,omitempty" doc:"Why its name, or settings stored under it, are not used."`
}

// ModelList is every hosted model.
type ModelList struct {
	Models          []ModelDetail    `json:"models"`
	DefaultModel    string           `json:"default_model"`
	FileSetsDefault bool             `json:"file_sets_default"`
	DefaultRevision setting.Revision `json:"default_model_revision" doc:"Changes whenever another default is chosen."`
}

// ModelPreview is what deploying a Spec would do.
type ModelPreview struct {
	Spec engine.Spec `json:"spec" doc:"With what was left out filled in."`
	engine.FitPreview
}

// ListModels reads every hosted model, with those that are being deployed.
func (s *Service) ListModels(who Principal) (ModelList, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return ModelList{}, err
	}
	return s.listModels(), nil
}

func (s *Service) listModels() ModelList {
	choice := s.registry.DefaultChoice()
	list := ModelList{Models: []ModelDetail{}, DefaultModel: s.defaultModel(), FileSetsDefault: choice.Owner == setting.File, DefaultRevision: choice.Revision}
	for _, model := range s.models() {
		revision := s.registry.Revision(model.Name)
		hosted, err := s.registry.Model(model.Name)
		if err != nil {
			continue // It was removed just now.
		}
		detail := ModelDetail{
			Model:     model,
			Spec:      hosted.Spec().Redacted(),
			FileOwned: s.registry.FileOwns(model.Name),
			Default:   model.Name == list.DefaultModel,
			Revision:  revision,

			FailedSpec: failedSpec(hosted),
		}
		detail.Shadowed = s.shadowsOf(detail)
		if model.State == engine.StateFailed {
			detail.WhenDown = s.router.WhenDown(model.Name)
		}
		list.Models = append(list.Models, detail)
	}
	return list
}

func (s *Service) shadowsOf(model ModelDetail) (reasons []string) {
	if reason := s.router.ShadowOfModel(model.Name); reason != "" {
		reasons = append(reasons, reason)
	}
	if model.FileOwned && model.Revision != setting.Unset {
		reasons = append(reasons, "a model of this name was also deployed here, and is set aside while the config file declares one")
	}
	return reasons
}

// ShowModel reads one model. Its Deployment follows DeployModel.
func (s *Service) ShowModel(who Principal, name string) (ModelDetail, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return ModelDetail{}, err
	}
	return s.showModel(name)
}

func (s *Service) showModel(name string) (ModelDetail, error) {
	models := s.listModels().Models
	if i := slices.IndexFunc(models, func(m ModelDetail) bool { return m.Name == name }); i >= 0 {
		return models[i], nil
	}
	return ModelDetail{}, problem.NotFound("there is no model named %q", name)
}

// ModelLogs is what a model's engines printed after an earlier page's Next, or all that is kept for 0.
func (s *Service) ModelLogs(who Principal, name string, after uint64) (engine.LogPage, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return engine.LogPage{}, err
	}
	m, err := s.registry.Model(name)
	if err != nil {
		return engine.LogPage{}, err
	}
	return m.LogsAfter(after), nil
}

// ModelCatalog lists the models that are suggested.
func (s *Service) ModelCatalog(who Principal) ([]deploy.CatalogEntry, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.registry.Catalog(), nil
}

// PreviewModel checks a Spec and its fit, and changes nothing.
func (s *Service) PreviewModel(ctx context.Context, who Principal, typed engine.Spec) (ModelPreview, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPreview{}, err
	}
	typed, err := s.withCredentials(typed)
	if err != nil {
		return ModelPreview{}, err
	}
	spec, preview, err := s.registry.Preview(ctx, typed)
	return ModelPreview{spec.Redacted(), preview}, err
}

// RestartModel starts a model's engines again, or takes it out of the failed state.
func (s *Service) RestartModel(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before, _ := s.showModel(name)
	if err := s.registry.Restart(name); err != nil {
		return err
	}
	return s.logAction(who, "model.restart", name, fromTo(string(before.State), string(engine.StateRestarting)))
}

// RemoveModel drains and stops a model, or calls off its first deployment.
func (s *Service) RemoveModel(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		before, _ := s.showModel(name) // Remove refuses a model that is not there.
		change.Log("model.remove", name, fromTo(describeSpec(before.Spec), ""))
		return s.registry.Remove(change, seen, name)
	})
}

// SetDefaultModel chooses the default model, unless the config file does.
func (s *Service) SetDefaultModel(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		change.Log("model.default", name, fromTo(s.defaultModel(), name))
		return s.registry.ChooseDefault(change, seen, name)
	})
}

// PullModel begins to download weights. ModelPulls follows it.
func (s *Service) PullModel(who Principal, source, engineName string) (deploy.PullJob, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return deploy.PullJob{}, err
	}
	job, err := s.registry.Pull(source, engineName)
	if err != nil {
		return job, err
	}
	return job, s.logAction(who, "model.pull", job.Source, fromTo("the hub", "weights for "+job.Engine))
}

// ModelPulls lists the recent pulls. Those of a deployment are in its model's status.
func (s *Service) ModelPulls(who Principal) ([]deploy.PullJob, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.registry.Pulls(), nil
}

func describeSpec(spec engine.Spec) string {
	if spec.Name == "" {
		return "none"
	}
	return fmt.Sprintf("%s %s", spec.Engine, cmp.Or(spec.URL, spec.Source))
}

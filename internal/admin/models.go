package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/base/problem"
)

// ModelDetail is a model's condition and settings.
type ModelDetail struct {
	Model
	Spec      engine.Spec `json:"spec" doc:"With its credentials hidden. Sent back as it is, it keeps them."`
	FileOwned bool        `json:"file_owned" doc:"The config file declares it, so it can only be restarted here."`
	Default   bool        `json:"default"`
}

// ModelList is every hosted model.
type ModelList struct {
	Models          []ModelDetail `json:"models"`
	DefaultModel    string        `json:"default_model"`
	FileSetsDefault bool          `json:"file_sets_default"`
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
	list := ModelList{[]ModelDetail{}, s.defaultModel(), s.registry.FileSetsDefault()}
	for _, model := range s.models() {
		if m, err := s.registry.Model(model.Name); err == nil {
			list.Models = append(list.Models, ModelDetail{model, m.Spec().Redacted(), s.registry.FileOwns(model.Name), model.Name == list.DefaultModel})
		}
	}
	return list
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
	spec, preview, err := s.registry.Preview(ctx, typed)
	return ModelPreview{spec.Redacted(), preview}, err
}

// DeployModel begins to add or replace a model.
func (s *Service) DeployModel(ctx context.Context, who Principal, typed engine.Spec) (ModelDetail, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelDetail{}, err
	}
	before, _ := s.showModel(typed.Name)
	spec, err := s.registry.Deploy(ctx, typed)
	if err != nil {
		return ModelDetail{}, err
	}
	if err := s.audit(who, "model.deploy", spec.Name, describeSpec(before.Spec), describeSpec(spec)); err != nil {
		return ModelDetail{}, err
	}
	return s.showModel(spec.Name)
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
	return s.audit(who, "model.restart", name, string(before.State), string(engine.StateRestarting))
}

// RemoveModel drains and stops a model, or calls off its first deployment.
func (s *Service) RemoveModel(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before, _ := s.showModel(name)
	if err := s.registry.Remove(name); err != nil {
		return err
	}
	return s.audit(who, "model.remove", name, describeSpec(before.Spec), "none")
}

// SetDefaultModel chooses the default model, unless the config file does.
func (s *Service) SetDefaultModel(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	before := s.defaultModel()
	if err := s.registry.ChooseDefault(name); err != nil {
		return err
	}
	return s.audit(who, "model.default", name, cmp.Or(before, "none"), name)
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
	return job, s.audit(who, "model.pull", job.Source, "the hub", "weights for "+job.Engine)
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

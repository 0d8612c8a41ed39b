package admin

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// attachWait is how long AttachModel waits for a server's test. One that takes longer is followed like any deployment.
const attachWait = 45 * time.Second

// DeployModel begins to add or replace a model. The audit log gets one event now, and one for the outcome.
func (s *Service) DeployModel(ctx context.Context, who Principal, seen setting.Revision, typed engine.Spec) (ModelDetail, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelDetail{}, err
	}
	name, _, err := s.beginDeployment(ctx, who, seen, typed)
	if err != nil {
		return ModelDetail{}, err
	}
	return s.showModel(name)
}

// AttachModel is DeployModel for a server that already runs, and waits for its test.
// If the test fails, it returns the cause, and leaves neither a failed model nor a notice behind.
func (s *Service) AttachModel(ctx context.Context, who Principal, seen setting.Revision, typed engine.Spec) (ModelDetail, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelDetail{}, err
	}
	if strings.TrimSpace(typed.URL) == "" {
		return ModelDetail{}, problem.Invalid("url", "is required")
	}
	name, ended, err := s.beginDeployment(ctx, who, seen, typed)
	if err != nil {
		return ModelDetail{}, err
	}
	select {
	case outcome := <-ended:
		if outcome.Stage.Failed() {
			s.forgetDeployment(name, outcome)
			return ModelDetail{}, problem.Conflict("", "the server failed its test, so nothing was changed: %s", outcome.Cause)
		}
	case <-time.After(attachWait):
	case <-ctx.Done():
	}
	return s.showModel(name)
}

// beginDeployment returns the model's name, and a channel that gets the outcome once that is in the audit log.
func (s *Service) beginDeployment(ctx context.Context, who Principal, seen setting.Revision, typed engine.Spec) (string, <-chan engine.Deployment, error) {
	typed, err := s.withCredentials(typed)
	if err != nil {
		return "", nil, err
	}
	spec, err := s.registry.Prepare(ctx, typed)
	if err != nil {
		return "", nil, err
	}
	ended := make(chan engine.Deployment, 1)
	err = s.apply(who, func(change *setting.Change) error {
		var before engine.Spec
		if model, err := s.registry.Model(spec.Name); err == nil && model.Deployed() {
			before = model.Spec()
		}
		if err := s.registry.Deploy(change, seen, spec); err != nil {
			return err
		}
		model, err := s.registry.Model(spec.Name)
		if err != nil {
			return err
		}
		changes := describeSpecChange(before, spec)
		change.Log("model.deploy", spec.Name, changes)
		// The outcome's event waits for this change, so it is always the later one.
		model.OnDeploymentEnd(func(outcome engine.Deployment) {
			if outcome.Stage.Failed() {
				s.noteAction(who, "model.deploy_failed", spec.Name, outcome.Cause)
			} else {
				s.noteAction(who, "model.deploy_done", spec.Name, changes)
			}
			ended <- outcome
		})
		return nil
	})
	return spec.Name, ended, err
}

// forgetDeployment clears away a deployment that failed, unless another has begun since.
func (s *Service) forgetDeployment(name string, failed engine.Deployment) {
	err := setting.ApplyUnaudited(s.db, func(change *setting.Change) error {
		model, err := s.registry.Model(name)
		if err != nil {
			return err
		}
		if latest := model.Status().Deployment; latest == nil || !latest.Began.Equal(failed.Began) {
			return nil
		}
		if model.Deployed() {
			return model.DismissFailure()
		}
		return s.registry.Remove(change, setting.Any, name)
	})
	if err != nil && !problem.Is(err, problem.KindNotFound) {
		s.log.Warn("a failed deployment was not cleared away", "model", name, "error", err)
	}
}

// DismissFailure clears the notice, the settings and the logs of a replacement that failed.
func (s *Service) DismissFailure(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	model, err := s.registry.Model(name)
	if err != nil {
		return err
	}
	if err := model.DismissFailure(); err != nil {
		return err
	}
	return s.logAction(who, "model.dismiss", name, "")
}

// describeSpecChange lists the settings that differ between two Specs. Of a credential it says only that it changed.
func describeSpecChange(before, after engine.Spec) string {
	var parts []string
	was, is := specFacts(before), specFacts(after)
	if !slices.Equal(was, is) {
		parts = append(parts, difference(was, is, ", "))
	}
	if before.APIKey != "" && after.APIKey != "" && before.APIKey != after.APIKey {
		parts = append(parts, "api_key replaced")
	}
	if !slices.Equal(before.Env, after.Env) && slices.Equal(before.Redacted().Env, after.Redacted().Env) {
		parts = append(parts, "a credential in env replaced")
	}
	if len(parts) == 0 {
		return "the same settings"
	}
	return strings.Join(parts, "; ")
}

// specFacts lists a Spec's settings, without its name and its credentials.
func specFacts(spec engine.Spec) (facts []string) {
	data, _ := json.Marshal(spec.Redacted()) // A Spec is plain data.
	for key, value := range gjson.ParseBytes(data).ForEach {
		if key.Str != "name" {
			facts = append(facts, key.Str+" "+value.String())
		}
	}
	return facts
}

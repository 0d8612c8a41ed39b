package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/internal/access"
	"launchpad/internal/admin/manifest"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/variables"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

// This file has the steps of an application that say what the box serves, and at which price.

func (a *application) putProviders() error {
	registry := a.service.providers
	for _, gone := range a.removed.Providers {
		before, err := registry.Provider(gone.Name)
		if err != nil {
			return err
		}
		a.change.Log("provider.remove", before.Name, describeProvider(before))
		if err := registry.Remove(a.change, setting.Any, before.Name); err != nil {
			return err
		}
		a.forgetProvider(before.Name)
	}
	for _, typed := range a.file.Providers {
		before, missing := registry.Provider(typed.Name)
		keepKey := manifest.IsReference(typed.Key)
		writesBefore := a.change.Writes()
		after, keyChanged, err := registry.Put(a.change, typed, keepKey)
		if err != nil {
			return at(manifest.Path("providers", typed.Name), err)
		}
		if keepKey {
			a.note("%s is not set, so the provider %s keeps its key.", typed.Key, after.Name)
		}
		if missing != nil {
			a.change.Log("provider.add", after.Name, describeProvider(after))
		} else if a.change.Writes() > writesBefore {
			a.change.Log("provider.update", after.Name, describeProviderChange(before, after, keyChanged))
		}
		a.forgetProvider(after.Name)
		a.expected.Providers = append(a.expected.Providers, after)
	}
	return nil
}

func (a *application) forgetProvider(name string) {
	a.expected.Providers = slices.DeleteFunc(a.expected.Providers, func(p provider.Provider) bool { return p.Name == name })
}

// completeModels finds the file's models that are new or different, and checks them as a deployment would.
func (a *application) completeModels(ctx context.Context) error {
	deployed := a.service.registry.Deployed()
	makesRoom := a.prune && len((&manifest.Manifest{Models: deployed}).Unlisted(a.file).Models) > 0
	for _, typed := range a.file.Models {
		path := manifest.Path("models", typed.Name)
		stored := specNamed(deployed, strings.TrimSpace(typed.Name))
		spec, err := a.withStoredSecrets(typed, stored)
		if err != nil {
			return at(path, err)
		}
		if sameSpec(spec, stored) {
			continue
		}
		spec, preview, err := a.service.registry.Preview(ctx, spec)
		switch {
		case err != nil:
			return at(path, err)
		case sameSpec(spec, stored):
			continue
		case !preview.Fits && !makesRoom:
			return problem.Conflict(path, "%s", preview.Cause)
		case !preview.Fits:
			a.note("The model %s may fit only once the pruned models have stopped: %s.", spec.Name, strings.TrimSuffix(preview.Cause, "."))
		}
		a.changedModels = append(a.changedModels, spec)
	}
	return nil
}

func specNamed(specs []engine.Spec, name string) engine.Spec {
	if i := slices.IndexFunc(specs, func(spec engine.Spec) bool { return spec.Name == name }); i >= 0 {
		return specs[i]
	}
	return engine.Spec{}
}

// sameSpec compares two Specs as they are stored, where an empty list is no list.
func sameSpec(a, b engine.Spec) bool {
	first, _ := json.Marshal(a) // A Spec is plain data.
	second, _ := json.Marshal(b)
	return slices.Equal(first, second)
}

// withStoredSecrets puts the stored model's credentials in place of the references that were not filled in.
func (a *application) withStoredSecrets(typed, stored engine.Spec) (engine.Spec, error) {
	if manifest.IsReference(typed.APIKey) {
		if stored.APIKey == "" || typed.URL != stored.URL || !slices.Equal(typed.ReplicaURLs, stored.ReplicaURLs) {
			return typed, problem.Invalid("api_key", "%s is not set, and the box has no key for this model at this address", typed.APIKey)
		}
		a.note("%s is not set, so the model %s keeps its key.", typed.APIKey, stored.Name)
		typed.APIKey = stored.APIKey
	}
	typed.Env = slices.Clone(typed.Env)
	for i, entry := range typed.Env {
		name, text, _ := strings.Cut(entry, "=")
		if !manifest.IsReference(text) {
			continue
		}
		value, found := stored.LookupEnv(name)
		if !found {
			return typed, problem.Invalid("env", "%s is not set, and the box has no %s for this model", text, name)
		}
		a.note("%s is not set, so the model %s keeps its %s.", text, stored.Name, name)
		typed.Env[i] = name + "=" + value
	}
	return typed, variables.Refuse("api_key", typed.APIKey)
}

func (a *application) putModels() error {
	registry := a.service.registry
	for _, gone := range a.removed.Models {
		a.change.Log("model.remove", gone.Name, fromTo(describeSpec(gone), ""))
		if err := registry.Remove(a.change, setting.Any, gone.Name); err != nil {
			return err
		}
		a.forgetModel(gone.Name)
	}
	deployed := registry.Deployed()
	for _, spec := range a.changedModels {
		a.change.Log("model.deploy", spec.Name, describeSpecChange(specNamed(deployed, spec.Name), spec))
		a.expected.Hosted = append(a.expected.Hosted, spec.Name)
		a.expected.Hosted = append(a.expected.Hosted, driver.ExpectedAdapters(spec)...)
	}
	starter, err := registry.Put(a.change, a.changedModels)
	if starter != "" {
		a.change.Log("model.remove", starter, "the starter model gives way")
		a.forgetModel(starter)
	}
	if len(a.changedModels) > 0 {
		a.note(`Models start in the background once they are stored; "launchpad model list" follows them.`)
	}
	return at("models", err)
}

func (a *application) forgetModel(name string) {
	if model, err := a.service.registry.Model(name); err == nil {
		a.expected.Hosted = without(a.expected.Hosted, append(model.Adapters(), name))
	}
}

func (a *application) putDefaultModel() error {
	if a.file.DefaultModel == nil {
		return nil
	}
	name := strings.TrimSpace(*a.file.DefaultModel)
	before := a.service.registry.DefaultChoice()
	if name == before.Value || name == "" && before.Owner == setting.File {
		return nil
	}
	if name != "" && !slices.Contains(a.expected.Hosted, name) {
		return problem.Invalid("default_model", "must be a hosted model")
	}
	a.change.Log("model.default", cmp.Or(name, "the first model"), fromTo(before.Value, name))
	return at("default_model", a.service.registry.PutDefault(a.change, name))
}

func (a *application) putPrices() error {
	s := a.service
	for _, gone := range a.removed.Prices {
		entry, err := s.book.Reset(a.change, setting.Any, gone.Model, s.now())
		if err != nil {
			return err
		}
		a.change.Log("price.reset", gone.Model, fromTo(DescribeRates(entry.Before), DescribeRates(entry.After)))
	}
	for _, price := range a.file.Prices {
		if err := a.putPrice(price); err != nil {
			return at(manifest.Path("prices", price.Model), err)
		}
	}
	return nil
}

func (a *application) putPrice(price manifest.Price) error {
	s := a.service
	rates, err := pricing.TypedRates{Input: price.Input, CacheRead: price.CacheRead, CacheWrite: price.CacheWrite, Output: price.Output}.Parse()
	if err != nil {
		return err
	}
	model := s.book.OverrideName(strings.TrimSpace(price.Model))
	if !a.expected.HasModel(model) {
		model, err = s.priceable("model", model)
		if err != nil {
			return err
		}
	}
	if stored, found := s.book.OverrideOf(model); found && stored.Typed() == rates.Typed() {
		return nil
	}
	return s.override(a.change, setting.Any, model, rates)
}

func (a *application) putAliases() error {
	for _, gone := range a.removed.Aliases {
		if err := deleteAlias(a.router, a.change, setting.Any, gone.Name); err != nil {
			return err
		}
	}
	for _, alias := range a.file.Aliases {
		if _, err := replaceAlias(a.router, a.change, setting.Any, alias); err != nil {
			return at(manifest.Path("aliases", alias.Name), err)
		}
	}
	return nil
}

func (a *application) putBoxTierMap() error {
	if a.file.TierMap == nil {
		return nil
	}
	return at("tier_map", replaceTiers(a.router, a.change, setting.Any, route.WholeBox, a.file.TierMap))
}

func (a *application) putAutoRouting() error {
	if a.file.AutoRouting == nil {
		return nil
	}
	wanted := *a.file.AutoRouting
	for i, rule := range wanted.Rules {
		wanted.Rules[i].Client = cmp.Or(a.clients[access.Fold(rule.Client)], rule.Client)
	}
	return at("auto_routing", editAuto(a.router, a.change, setting.Any, route.Replace(wanted)))
}

package deploy

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// DefaultChoice is the model that the config file or an administrator named as the default, or "".
func (r *Registry) DefaultChoice() setting.Current[string] { return r.chosen.Get() }

// ChooseDefault makes a model the default, unless the config file names one.
func (r *Registry) ChooseDefault(change *setting.Change, seen setting.Revision, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.chosen.Set(change, seen, name); err != nil {
		return err
	}
	if names := r.namesLocked(); !slices.Contains(names, name) {
		return problem.Invalid("model", "no model named %q is deployed; the models are %s", name, strings.Join(names, ", "))
	}
	change.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.updateDefaultLocked()
	})
	return nil
}

// updateDefaultLocked works out the default: the file's choice, the administrator's, or else the first model.
func (r *Registry) updateDefaultLocked() {
	names := r.namesLocked()
	for _, name := range append([]string{r.chosen.Get().Value, r.chosen.StoredValue()}, names...) {
		if slices.Contains(names, name) {
			r.deps.SetDefault(name)
			return
		}
	}
	r.deps.SetDefault("")
}

// namesLocked lists the file's models, then the stored ones by age, then the starter.
func (r *Registry) namesLocked() (names []string) {
	for _, spec := range r.declared {
		names = append(names, spec.Name)
	}
	for _, rec := range r.recordsInForce(r.declared) {
		names = append(names, rec.Spec.Name)
	}
	if r.starter != nil {
		names = append(names, r.starter.Name)
	}
	return names
}

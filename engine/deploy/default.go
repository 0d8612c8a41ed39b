package deploy

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
)

// FileSetsDefault reports whether the config file names the default model.
func (r *Registry) FileSetsDefault() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fileDefault != ""
}

// ChooseDefault makes a model the default, unless the config file names one.
func (r *Registry) ChooseDefault(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fileDefault != "" {
		return problem.Conflict("model", "the config file sets default_model to %q; change it there and reload", r.fileDefault)
	}
	if names := r.namesLocked(); !slices.Contains(names, name) {
		return problem.Invalid("model", "no model named %q is deployed; the models are %s", name, strings.Join(names, ", "))
	}
	defer r.updateDefaultLocked()
	return r.chosen.Put(defaultKey, name)
}

// updateDefaultLocked works out the default: the file's choice, the administrator's, or else the first model.
func (r *Registry) updateDefaultLocked() {
	names := r.namesLocked()
	chosen, _ := r.chosen.Get(defaultKey)
	for _, name := range append([]string{r.fileDefault, chosen}, names...) {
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
	for _, rec := range r.records() {
		if !hasName(r.declared, rec.Spec.Name) {
			names = append(names, rec.Spec.Name)
		}
	}
	if r.starter != nil {
		names = append(names, r.starter.Name)
	}
	return names
}

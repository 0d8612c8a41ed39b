package config

import (
	"cmp"
	"fmt"
	"slices"

	"launchpad/engine"
	"launchpad/internal/base/variables"
)

// ExpandedModels returns Models with each ${NAME} in their api_key and env filled in from the environment.
// Load leaves that undone, because the commands that read the config do not run in the daemon's environment.
func (c *Config) ExpandedModels() ([]engine.Spec, error) {
	models := slices.Clone(c.Models)
	var firstErr error
	for i := range models {
		expand := func(key, text string) string {
			expanded, err := variables.Expand(fmt.Sprintf("models[%d].%s", i, key), text)
			firstErr = cmp.Or(firstErr, err)
			return expanded
		}
		model := &models[i]
		model.APIKey = expand("api_key", model.APIKey)
		model.Env = slices.Clone(model.Env)
		for j, entry := range model.Env {
			model.Env[j] = expand("env", entry)
		}
	}
	if firstErr != nil {
		return nil, withOrigin(c.Path, firstErr)
	}
	return models, nil
}

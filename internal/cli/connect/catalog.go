package connect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Catalog is what a daemon offers one key.
type Catalog interface {
	// List returns the models that the key can use now, the default first.
	List() ([]Model, error)
	// Resolve returns the model that a name reaches.
	Resolve(name string) (Model, error)
}

var errNoModel = errors.New("no model that this key can use now")

// choose completes an endpoint with the model that the tool is to use, and all else that is on offer.
func (t *Tool) choose(e Endpoint, catalog Catalog) (Endpoint, error) {
	models, err := catalog.List()
	if err != nil {
		return e, err
	}
	if len(models) == 0 {
		return e, fmt.Errorf("%s has %w", e.URL, errNoModel)
	}
	chosen := models[max(0, slices.IndexFunc(models, func(m Model) bool { return m.Task == "" }))]
	e.Pinned = true
	e.Offer = &Offer{Models: models}
	if t == claude {
		e.Offer.Tiers = claudeTiers(catalog)
	}
	if e.Model != "" {
		at := slices.IndexFunc(models, func(m Model) bool { return m.ID == e.Model })
		if at < 0 {
			return e, fmt.Errorf("this key cannot use a model %q now; choose from %q", e.Model, models)
		}
		chosen = models[at]
	} else if mapped, ok := e.Offer.Tiers[claudeDefault]; ok {
		// Claude Code keeps its own names if the daemon maps its default to a model that this key can use.
		if slices.ContainsFunc(models, func(m Model) bool { return m.ID == mapped.ID }) {
			chosen = mapped
			e.Pinned = false
		}
	}
	e.Offer.Chosen = chosen
	for _, model := range append([]Model{chosen}, models...) {
		e.Helpers.Consider(model)
	}
	e.Model = chosen.ID
	e.ContextTokens = cmp.Or(e.ContextTokens, chosen.Window)
	return e, nil
}

// claudeTiers asks which model each of Claude Code's own names reaches. A name that this key cannot use is left out.
func claudeTiers(catalog Catalog) map[string]Model {
	tiers := map[string]Model{}
	for _, name := range claudeNames {
		if mapped, err := catalog.Resolve(name); err == nil {
			tiers[name] = mapped
		}
	}
	return tiers
}

package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"launchpad/engine/spec"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/provider"
	"launchpad/internal/route"
)

// Each of these returns what tells an entry from the others of its section.

func providerID(p provider.New) string { return provider.Fold(p.Name) }
func modelID(s spec.Spec) string       { return strings.TrimSpace(s.Name) }
func priceID(p Price) string           { return strings.ToLower(strings.TrimSpace(p.Model)) }
func aliasID(a route.Alias) string     { return strings.TrimSpace(a.Name) }
func teamID(t Team) string             { return names.Fold(t.Name) }
func clientID(c Client) string         { return names.Fold(c.Name) }
func ownerID(o OwnerLimits) string {
	return strings.TrimSpace(names.Fold(o.Scope) + " " + names.Fold(o.Name))
}

// Path names an entry in an error: clients["ann"].
func Path(section, name string) string { return fmt.Sprintf("%s[%.110q]", section, name) }

// checkEntries refuses an entry that has no name, or that of an earlier one.
func (m *Manifest) checkEntries() error {
	return cmp.Or(
		checkIDs("providers", "name", m.Providers, providerID),
		checkIDs("models", "name", m.Models, modelID),
		checkIDs("prices", "model", m.Prices, priceID),
		checkIDs("aliases", "name", m.Aliases, aliasID),
		checkIDs("teams", "name", m.Teams, teamID),
		checkIDs("clients", "name", m.Clients, clientID),
		checkIDs("limits", "scope", m.Limits, ownerID),
	)
}

func checkIDs[T any](section, key string, entries []T, idOf func(T) string) error {
	listed := map[string]bool{}
	for i, entry := range entries {
		id := idOf(entry)
		if id == "" {
			return problem.Invalid(fmt.Sprintf("%s[%d].%s", section, i, key), "is required")
		}
		if listed[id] {
			return problem.Invalid(Path(section, id), "is listed twice; keep one")
		}
		listed[id] = true
	}
	return nil
}

// Unlisted returns the entries of m that file lacks, in the sections that file has. They are what pruning removes.
func (m *Manifest) Unlisted(file *Manifest) *Manifest {
	return &Manifest{
		Providers: unlisted(m.Providers, file.Providers, providerID),
		Models:    unlisted(m.Models, file.Models, modelID),
		Prices:    unlisted(m.Prices, file.Prices, priceID),
		Aliases:   unlisted(m.Aliases, file.Aliases, aliasID),
		Teams:     unlisted(m.Teams, file.Teams, teamID),
		Clients:   unlisted(m.Clients, file.Clients, clientID),
		Limits:    unlisted(m.Limits, file.Limits, ownerID),
	}
}

func unlisted[T any](current, listed []T, idOf func(T) string) []T {
	if listed == nil {
		return nil
	}
	return except(current, listed, idOf)
}

func except[T any](entries, unwanted []T, idOf func(T) string) []T {
	isUnwanted := map[string]bool{}
	for _, entry := range unwanted {
		isUnwanted[idOf(entry)] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry T) bool { return isUnwanted[idOf(entry)] })
}

// After returns what m becomes when file is applied, and the entries in removed are taken away.
func (m *Manifest) After(file, removed *Manifest) *Manifest {
	after := &Manifest{
		Version:       Version,
		Providers:     merge(m.Providers, file.Providers, removed.Providers, providerID),
		Models:        merge(m.Models, file.Models, removed.Models, modelID),
		DefaultModel:  cmp.Or(file.DefaultModel, m.DefaultModel),
		Prices:        merge(m.Prices, file.Prices, removed.Prices, priceID),
		Aliases:       merge(m.Aliases, file.Aliases, removed.Aliases, aliasID),
		TierMap:       m.TierMap,
		AutoRouting:   cmp.Or(file.AutoRouting, m.AutoRouting),
		Policy:        cmp.Or(file.Policy, m.Policy),
		DefaultPolicy: cmp.Or(file.DefaultPolicy, m.DefaultPolicy),
		Teams:         merge(m.Teams, file.Teams, removed.Teams, teamID),
		Clients:       merge(m.Clients, file.Clients, removed.Clients, clientID),
		Limits:        merge(m.Limits, file.Limits, removed.Limits, ownerID),
	}
	if file.TierMap != nil {
		after.TierMap = file.TierMap
	}
	return after
}

func merge[T any](current, listed, removed []T, idOf func(T) string) []T {
	return slices.Concat(listed, except(current, slices.Concat(listed, removed), idOf))
}

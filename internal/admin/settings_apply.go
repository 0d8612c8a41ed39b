package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/admin/manifest"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/route"
	"launchpad/internal/store/setting"
)

// ApplyOptions says how to apply a file of settings.
type ApplyOptions struct {
	DryRun bool `query:"dry_run" doc:"Says what would change, and changes nothing."`
	Prune  bool `query:"prune" doc:"Also removes the entries that the file's sections do not list."`
}

// Applied is what a file of settings changed, or would.
type Applied struct {
	DryRun  bool             `json:"dry_run"`
	Changes []SettingsChange `json:"changes" doc:"Empty if the box has these settings already."`
	Notes   []string         `json:"notes" doc:"What else to know, as sentences."`
}

// Summary says in a sentence how much was changed.
func (a Applied) Summary() string {
	switch {
	case len(a.Changes) == 0:
		return "No changes: the box has these settings already."
	case a.DryRun:
		return words.Plural(len(a.Changes), "change") + " would be made. Nothing was changed."
	}
	return "Applied " + words.Plural(len(a.Changes), "change") + "."
}

// SettingsChange is one difference between the box and a file. It is also an event of the audit log.
type SettingsChange struct {
	Action string `json:"action"`
	Target string `json:"target"`
	Detail string `json:"detail,omitempty"`
}

// ApplySettings puts a file of settings in force in one transaction, or none of it.
// A reference that is still in the file keeps the stored secret: the daemon reads no variable or file for a caller.
func (s *Service) ApplySettings(ctx context.Context, who Principal, file []byte, options ApplyOptions) (Applied, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return Applied{}, err
	}
	wanted, err := manifest.Read(file)
	if err != nil {
		return Applied{}, err
	}
	a := &application{service: s, file: wanted, prune: options.Prune, notes: []string{}}
	// This may ask the hub, so it is done before other changes are held up.
	if err := a.completeModels(ctx); err != nil {
		return Applied{}, err
	}
	applied := Applied{DryRun: options.DryRun, Changes: []SettingsChange{}}
	prepare := func(change *setting.Change) error {
		if err := a.prepare(change); err != nil {
			return err
		}
		for _, event := range change.Events() {
			applied.Changes = append(applied.Changes, SettingsChange{Action: event.Action, Target: event.Target, Detail: event.Detail})
		}
		if change.Logged() {
			change.Log("settings.apply", "a file of settings", words.Plural(len(applied.Changes), "change"))
		}
		return nil
	}
	if options.DryRun {
		err = setting.Rehearse(who.name, prepare)
	} else {
		err = s.apply(who, prepare)
	}
	if err != nil {
		return Applied{}, err
	}
	applied.Notes = a.notes
	return applied, nil
}

// application is the state of one ApplySettings. Rows that wait for a price that it sets are priced by KeepLedger.
type application struct {
	service *Service
	file    *manifest.Manifest
	prune   bool
	notes   []string
	// changedModels are those of the file's models that are new or different, with their credentials.
	changedModels []engine.Spec

	// The rest is set by prepare.
	change *setting.Change
	// removed has the entries to prune.
	removed *manifest.Manifest
	// expected is the names that will exist, and router checks routes against them.
	expected route.Expected
	router   *route.Router
	// teams and clients have the spelling of each one that will exist, by its folded name.
	teams, clients map[string]string
}

// prepare has change write whatever differs from the file. What others name comes first.
func (a *application) prepare(change *setting.Change) error {
	current, err := a.service.currentSettings()
	if err != nil {
		return err
	}
	a.change = change
	a.removed = current.Unlisted(a.file)
	if !a.prune {
		a.noteUnlisted(a.removed)
		a.removed = &manifest.Manifest{}
	}
	after := current.After(a.file, a.removed)
	a.expectNames(after)
	checkReferences := func() error { return a.checkReferences(current, after) }
	steps := []func() error{
		a.putProviders, a.putModels, checkReferences,
		a.putDefaultModel, a.putPrices, a.putAliases, a.putBoxTierMap, a.putAutoRouting,
		a.putBoxPolicy, a.putDefaultPolicy, a.putOtherLimits, a.putTeams, a.putClients, a.removeTeams,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (a *application) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *application) noteUnlisted(m *manifest.Manifest) {
	count := len(m.Providers) + len(m.Models) + len(m.Prices) + len(m.Aliases) + len(m.Teams) + len(m.Clients) + len(m.Limits)
	if count > 0 {
		a.note("Entries that the box has and the file lacks: %d. They stay, unless you prune.", count)
	}
}

// expectNames notes the aliases, teams and clients that will exist. The steps for providers and models add theirs.
func (a *application) expectNames(after *manifest.Manifest) {
	a.expected = a.service.router.Expected()
	a.expected.Aliases = nil
	for _, alias := range after.Aliases {
		a.expected.Aliases = append(a.expected.Aliases, strings.TrimSpace(alias.Name))
	}
	a.teams = map[string]string{}
	for _, team := range after.Teams {
		stored, _ := a.service.directory.Team(team.Name)
		a.teams[access.Fold(team.Name)] = cmp.Or(stored.Name, names.Tidy(team.Name))
	}
	a.clients = map[string]string{}
	for _, client := range after.Clients {
		stored, _ := a.service.directory.Client(client.Name)
		a.clients[access.Fold(client.Name)] = cmp.Or(stored.Name, names.Tidy(client.Name))
	}
}

// checkReferences refuses a setting that would name something which will not exist.
// One that leads nowhere already may stay, so that a box's own export can always be applied to it.
func (a *application) checkReferences(current, after *manifest.Manifest) error {
	a.router = a.service.router.Expecting(a.expected)
	now := a.service.router.Expected()
	stored := map[manifest.Reference]bool{}
	for _, reference := range current.References() {
		stored[reference] = true
	}
	for _, reference := range after.References() {
		switch {
		case a.willExist(reference):
		case a.existsNow(reference, now):
			return problem.Conflict(reference.Path, "names the %s %q, which would be gone; take it out there, or keep it in the file", reference.Kind, reference.Name)
		case !stored[reference]:
			return problem.Invalid(reference.Path, "there is no %s named %.110q, on the box or in the file", reference.Kind, reference.Name)
		}
	}
	return nil
}

func (a *application) willExist(reference manifest.Reference) bool {
	switch reference.Kind {
	case manifest.KindTeam:
		return a.teams[access.Fold(reference.Name)] != ""
	case manifest.KindClient:
		return a.clients[access.Fold(reference.Name)] != ""
	}
	return isAmong(a.expected, reference)
}

func (a *application) existsNow(reference manifest.Reference, now route.Expected) bool {
	switch reference.Kind {
	case manifest.KindTeam:
		_, err := a.service.directory.Team(reference.Name)
		return err == nil
	case manifest.KindClient:
		_, err := a.service.directory.Client(reference.Name)
		return err == nil
	}
	return isAmong(now, reference)
}

func isAmong(existing route.Expected, reference manifest.Reference) bool {
	switch reference.Kind {
	case manifest.KindProvider:
		return existing.HasProvider(reference.Name)
	case manifest.KindRoute:
		return existing.HasRoute(reference.Name)
	}
	return existing.HasModel(reference.Name)
}

// at puts an entry's path before the field of a problem with that entry. It keeps nil.
func at(path string, err error) error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return &problem.Error{Kind: p.Kind, Field: strings.TrimSuffix(path+"."+p.Field, "."), Message: p.Message}
	}
	return err
}

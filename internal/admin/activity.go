package admin

import (
	"maps"
	"slices"
	"strings"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/audit"
)

// ActivityQuery chooses events of the audit log. A field that is blank keeps them all.
type ActivityQuery struct {
	Text   string `query:"q" doc:"Words that must all be in the event, in any case."`
	Actor  string `query:"actor" doc:"Who made the change. For an API token, its name."`
	Action string `query:"action" doc:"An action such as key.revoke, or only its noun, such as key."`
	From   string `query:"from" doc:"The first day, or an RFC 3339 time."`
	To     string `query:"to" doc:"The last day, or an RFC 3339 time."`
	Before uint64 `query:"before" doc:"Lists the events older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// ActionNouns lists what the audit log's actions are about, such as key and model.
func ActionNouns() []string {
	nouns := map[string]bool{}
	for action := range deeds {
		nouns[nounOf(action)] = true
	}
	return slices.Sorted(maps.Keys(nouns))
}

func nounOf(action string) string {
	noun, _, _ := strings.Cut(action, ".")
	return noun
}

// SearchActivity returns the events of the audit log that a query chooses, newest first.
func (s *Service) SearchActivity(who Principal, query ActivityQuery) ([]audit.Event, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	from, _, err := ParseDay("from", query.From, s.zone)
	if err != nil {
		return nil, err
	}
	_, to, err := ParseDay("to", query.To, s.zone)
	if err != nil {
		return nil, err
	}
	if !to.IsZero() && to.Before(from) {
		return nil, problem.Invalid("to", "must not be before the first day")
	}
	action := names.Fold(query.Action)
	if nouns := ActionNouns(); action != "" && deeds[action] == "" && !slices.Contains(nouns, action) {
		return nil, problem.Invalid("action", "%.60q is not an action such as key.revoke, nor one of %s", action, strings.Join(nouns, ", "))
	}
	actor := names.Fold(query.Actor)
	words := strings.Fields(names.Fold(query.Text))
	return audit.Search(s.db, query.Before, query.Limit, func(event audit.Event) bool {
		inRange := !event.Time.Before(from) && (to.IsZero() || event.Time.Before(to))
		isAction := action == "" || action == event.Action || action == nounOf(event.Action)
		return inRange && isAction && isBy(event, actor) && mentions(event, words)
	})
}

// isBy reports whether an event's actor has a folded name, or the name is "".
func isBy(event audit.Event, actor string) bool {
	return actor == "" || actor == names.Fold(event.Actor) || actor == names.Fold(strings.TrimSuffix(event.Actor, tokenSuffix))
}

// mentions reports whether an event, as the console words it, has all of some folded words.
func mentions(event audit.Event, words []string) bool {
	text := names.Fold(strings.Join([]string{event.Actor, event.Action, Deed(event.Action), event.Target, event.Detail}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

package console

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/internal/ops/incident"
	"launchpad/internal/store/audit"
	"launchpad/web/ui"
)

const incidentsView = "incidents"

func showActivity(v *visit) (templ.Component, error) {
	// Anything that is not a number asks for the newest page.
	before, _ := strconv.ParseUint(v.c.Query("before"), 10, 64)
	params := v.c.Request.URL.Query()
	if params.Get("view") == incidentsView {
		incidents, err := v.service.Incidents(v.who, incident.Query{Model: params.Get("model"), Before: before, Limit: pageRows + 1})
		incidents, pager := newestFirst(params, incidents, func(i incident.Incident) uint64 { return i.ID })
		return incidentsPage(incidents, pager), err
	}
	query := admin.ActivityQuery{
		Text: params.Get("q"), Actor: params.Get("actor"), Action: params.Get("action"), From: params.Get("from"), To: params.Get("to"),
		Before: before, Limit: pageRows + 1,
	}
	events, err := v.service.SearchActivity(v.who, query)
	if p, ok := errors.AsType[*problem.Error](err); ok && p.Kind == problem.KindInvalid {
		return activityPage(query, nil, ui.Pages{}, p.Error()), nil
	}
	events, pager := newestFirst(params, events, func(event audit.Event) uint64 { return event.ID })
	return activityPage(query, events, pager, ""), err
}

// newestFirst cuts a page from rows that were read with one to spare, and links to the older ones under the same filters.
func newestFirst[T any](params url.Values, rows []T, idOf func(T) uint64) ([]T, ui.Pages) {
	pager := ui.Pages{PreviousLabel: "Newest", NextLabel: "Older"}
	if params.Get("before") != "" {
		pager.Previous = address(pages.Activity, params, "before", "")
	}
	if len(rows) > pageRows {
		rows = rows[:pageRows]
		pager.Next = address(pages.Activity, params, "before", strconv.FormatUint(idOf(rows[pageRows-1]), 10))
	}
	return rows, pager
}

// actionOptions offers the nouns of the audit log's actions, and the chosen action if that is narrower.
func actionOptions(chosen string) []ui.Option {
	options := []ui.Option{{Label: "Anything"}}
	for _, noun := range admin.ActionNouns() {
		options = append(options, ui.Option{Value: noun, Label: ui.Capital(strings.ReplaceAll(noun, "_", " "))})
	}
	if strings.Contains(chosen, ".") {
		options = append(options, ui.Options(chosen)...)
	}
	return options
}

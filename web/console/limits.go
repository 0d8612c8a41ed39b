package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/quota"
	"launchpad/web/ui"
)

func limitsPath(pairs ...string) string {
	return address("/clients", url.Values{"view": {"limits"}}, pairs...)
}

type limitsView struct {
	*visit
	scope, search string
	gauges        []gauge
	pages         ui.Pages
}

func showLimits(v *visit) (_ templ.Component, err error) {
	page := &limitsView{visit: v, scope: v.c.Query("scope"), search: v.c.Query("q")}
	search := access.Fold(page.search)
	owners := slices.DeleteFunc(lookUp(v, v.service.LimitOwners), func(o quota.Owner) bool {
		inScope := page.scope == "" || string(o.Scope) == page.scope
		matches := search == "" || strings.Contains(access.Fold(o.Name+" "+v.ownerTitle(o)), search)
		return !inScope || !matches
	})
	page.gauges, err = v.gauges(owners...)
	page.gauges, page.pages = paged(v, page.gauges)
	return limitsPage(page), err
}

// ownerTitle names a key by its client and label, since its ID tells a reader nothing.
func (v *visit) ownerTitle(o quota.Owner) string {
	if o.Scope == quota.Key {
		return v.keyTitleByID(o.Name)
	}
	return cmp.Or(o.Name, "The appliance")
}

// ownerPath is where an owner's limits are shown.
func (v *visit) ownerPath(o quota.Owner) string {
	if o.Scope == quota.Client {
		return pages.Client(o.Name)
	}
	return limitsPath("scope", string(o.Scope), "q", o.Name)
}

// setsLimitsOf says whether to show the controls that change an owner's limits.
func (v *visit) setsLimitsOf(owner quota.Owner) bool {
	return !v.who.IsLead() || owner.Scope == quota.Client || owner.Scope == quota.Key
}

// settableScopes lists the scopes on which a limit can be added.
func (v *visit) settableScopes() []ui.Option {
	return slices.DeleteFunc(scopeOptions(), func(option ui.Option) bool {
		return !v.setsLimitsOf(quota.Owner{Scope: quota.Scope(option.Value)})
	})
}

func scopeOptions() (options []ui.Option) {
	for _, scope := range quota.Scopes {
		options = append(options, ui.Option{Value: string(scope), Label: ui.Capital(string(scope))})
	}
	return options
}

// limitSubject says in a form which limit is meant. pickedLimit reads it.
func limitSubject(owner quota.Owner, l quota.Limit) string {
	w := admin.SelectorOf(l)
	return url.Values{
		"scope": {string(owner.Scope)}, "name": {owner.Name},
		"dimension": {w.Dimension}, "window": {w.Window}, "target": {w.Target}, "action": {w.Action}, "basis": {w.Basis},
	}.Encode()
}

func pickedLimit(subject string) (scope, name string, selector admin.LimitSelector) {
	// The page wrote this value, so it is well formed.
	s, _ := url.ParseQuery(subject)
	return s.Get("scope"), s.Get("name"), admin.LimitSelector{Dimension: s.Get("dimension"), Window: s.Get("window"), Target: s.Get("target"), Action: s.Get("action"), Basis: s.Get("basis")}
}

// typedLimit reads limitFields.
func (v *visit) typedLimit() quota.TypedLimit {
	dimension, basis, _ := strings.Cut(v.form("dimension"), " ")
	return quota.TypedLimit{Dimension: dimension, Basis: basis, Window: v.form("window"), Amount: v.form("amount"), Target: v.form("target"), Action: v.form("action")}
}

func (v *visit) addLimit(scope, name string) (outcome, error) {
	owner, err := v.service.ParseOwner(v.who, scope, name)
	if err != nil {
		return outcome{}, err
	}
	return notice("Limit added.", v.service.AddLimit(v.who, owner, v.typedLimit()))
}

// onLimit makes an action of a change to the limit that is the form's subject.
func onLimit(done string, change func(*visit, quota.Owner, admin.LimitSelector) error) action {
	return func(v *visit) (outcome, error) {
		scope, name, selector := pickedLimit(v.subject())
		owner, err := v.service.ParseOwner(v.who, scope, name)
		if err != nil {
			return outcome{}, err
		}
		return notice(done, change(v, owner, selector))
	}
}

// limitActions are the forms of limitTable.
var limitActions = map[string]action{
	"edit-limit": onLimit("Limit saved.", func(v *visit, owner quota.Owner, selector admin.LimitSelector) error {
		return v.service.ChangeAmount(v.who, v.seen(), owner, selector, v.form("amount"))
	}),
	"raise-limit": onLimit("Limit raised.", func(v *visit, owner quota.Owner, selector admin.LimitSelector) error {
		return v.service.RaiseLimit(v.who, v.seen(), owner, selector, v.form("by"), v.form("until"))
	}),
	"end-raise": onLimit("Raise ended.", func(v *visit, owner quota.Owner, selector admin.LimitSelector) error {
		return v.service.EndRaise(v.who, v.seen(), owner, selector)
	}),
	"remove-limit": onLimit("Limit removed.", func(v *visit, owner quota.Owner, selector admin.LimitSelector) error {
		return v.service.RemoveLimit(v.who, v.seen(), owner, selector)
	}),
}

func (v *visit) targetOptions() []ui.Option {
	options := []ui.Option{
		{Value: string(quota.All), Label: "All traffic"},
		{Value: string(quota.Hosted), Label: "Only models on this appliance"},
		{Value: string(quota.Egress), Label: "Only outside providers"},
	}
	for _, model := range v.modelNames() {
		options = append(options, ui.Option{Value: "model:" + model, Label: "Only " + model})
	}
	for _, provider := range v.providerNames() {
		options = append(options, ui.Option{Value: "provider:" + provider, Label: "Only provider " + provider})
	}
	return options
}

func (v *visit) providerNames() (names []string) {
	for _, provider := range v.offering().Providers {
		names = append(names, provider.Name)
	}
	return names
}

func (g gauge) raiseSpans() []ui.Option {
	first := "Until the limit resets"
	if g.paces() {
		first = "Until the end of the day"
	}
	return append([]ui.Option{{Label: first}}, ui.Options("1 hour", "4 hours", "1 day", "7 days", "30 days")...)
}

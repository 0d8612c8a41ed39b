package api

import (
	"net/http"
	"slices"

	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

type newLimit struct {
	Dimension string `json:"dimension" doc:"cost, tokens, requests or concurrency."`
	Window    string `json:"window,omitempty" doc:"minute, hour, day, week or month. Concurrency has none."`
	Amount    amount `json:"amount" doc:"Dollars for cost, else a whole number."`
	Target    string `json:"target,omitempty" doc:"all (the default), hosted, egress, provider:NAME or model:NAME."`
	Action    string `json:"action,omitempty" doc:"block (the default) or warn."`
	Basis     string `json:"basis,omitempty" doc:"For cost: estimated (the default) or list."`
}

func (l newLimit) typed() quota.TypedLimit {
	return quota.TypedLimit{Target: l.Target, Dimension: l.Dimension, Window: l.Window, Amount: string(l.Amount), Action: l.Action, Basis: l.Basis}
}

func typedLimits(limits []newLimit) []quota.TypedLimit {
	typed := make([]quota.TypedLimit, len(limits))
	for i, l := range limits {
		typed[i] = l.typed()
	}
	return typed
}

// LimitOwner is exported only because huma reads no other embedded struct.
type LimitOwner struct {
	Scope string `json:"scope" doc:"appliance, team, client, key, user, agent, application or environment."`
	Name  string `json:"name,omitempty" doc:"The owner, in any case. A key is named by its ID, and the appliance has no name."`
}

type newLimits struct {
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has. One that stays keeps its raise."`
}

type clientLimits struct {
	Name string `path:"name"`
	Body newLimits
}

type ownedLimits struct {
	LimitOwner
	Limits []newLimit `json:"limits" nullable:"false" doc:"Replaces all that the owner has. One that stays keeps its raise."`
}

type ownedLimit struct {
	LimitOwner
	Limit newLimit `json:"limit" doc:"If the owner has this limit already, only its amount changes."`
}

type pickedLimit struct {
	LimitOwner
	admin.LimitSelector
}

type newRaise struct {
	LimitOwner
	admin.LimitSelector
	By    amount `json:"by" doc:"What to add, on top of any earlier raise."`
	Until string `json:"until,omitempty" doc:"A span such as 2h or 3d, a last day, or an RFC 3339 time. Left out: when the limit resets, or the end of the day for a minute or concurrency limit."`
}

type limitFilter struct {
	Scope string `query:"scope" doc:"Lists only this scope's. With name, only that owner's."`
	Name  string `query:"name"`
}

type limitStatusList struct {
	Enforced bool                `json:"enforced"`
	Limits   []quota.LimitStatus `json:"limits"`
}

func (a *api) limits() {
	revised(a, operation{"GET /limits", "list-limits", http.StatusOK, admin.View, "List limits"},
		func(c call, in *limitFilter) (setting.Current[limitStatusList], error) {
			if scope, _ := quota.ParseScope(in.Scope); in.Name != "" || scope == quota.Appliance {
				return a.limitsAfter(c, LimitOwner(*in), nil)
			}
			all, err := a.limitsIn(c, in.Scope)
			return at(setting.Any, all), err // Each owner has a revision of its own.
		})
	revised(a, operation{"PUT /limits", "replace-owner-limits", http.StatusOK, admin.Change, "Replace an owner's limits"},
		func(c call, in *body[ownedLimits]) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, in.Body.LimitOwner, func(o quota.Owner) error {
				return a.service.SetLimits(c.who, c.ifMatch, o, typedLimits(in.Body.Limits))
			})
		})
	revised(a, operation{"POST /limits", "set-limit", http.StatusOK, admin.Change, "Set a limit"},
		func(c call, in *body[ownedLimit]) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, in.Body.LimitOwner, func(o quota.Owner) error { return a.service.PutLimit(c.who, c.ifMatch, o, in.Body.Limit.typed()) })
		})
	revised(a, operation{"POST /limits/remove", "remove-limit", http.StatusOK, admin.Change, "Remove a limit"},
		func(c call, in *body[pickedLimit]) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, in.Body.LimitOwner, func(o quota.Owner) error { return a.service.RemoveLimit(c.who, c.ifMatch, o, in.Body.LimitSelector) })
		})
	revised(a, operation{"POST /limits/raise", "raise-limit-for-while", http.StatusOK, admin.Change, "Raise a limit for a while"},
		func(c call, in *body[newRaise]) (setting.Current[limitStatusList], error) {
			r := in.Body
			return a.limitsAfter(c, r.LimitOwner, func(o quota.Owner) error {
				return a.service.RaiseLimit(c.who, c.ifMatch, o, r.LimitSelector, string(r.By), r.Until)
			})
		})
	route(a, operation{"POST /limits/raise-preview", "preview-raise", http.StatusOK, admin.Change, "Say what a raise would make of a limit"},
		func(c call, in *body[newRaise]) (admin.RaisePreview, error) {
			r := in.Body
			owner, err := a.service.ParseOwner(c.who, r.Scope, r.Name)
			if err != nil {
				return admin.RaisePreview{}, err
			}
			return a.service.PreviewRaise(c.who, owner, r.LimitSelector, string(r.By), r.Until)
		})
	revised(a, operation{"POST /limits/end-raise", "end-raise", http.StatusOK, admin.Change, "End a raise"},
		func(c call, in *body[pickedLimit]) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, in.Body.LimitOwner, func(o quota.Owner) error { return a.service.EndRaise(c.who, c.ifMatch, o, in.Body.LimitSelector) })
		})
	revised(a, operation{"GET /clients/{name}/limits", "list-client-limits", http.StatusOK, admin.View, "List a client's limits"},
		func(c call, in *named) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, LimitOwner{string(quota.Client), in.Name}, nil)
		})
	revised(a, operation{"PUT /clients/{name}/limits", "replace-client-limits", http.StatusOK, admin.Change, "Replace a client's limits"},
		func(c call, in *clientLimits) (setting.Current[limitStatusList], error) {
			return a.limitsAfter(c, LimitOwner{string(quota.Client), in.Name}, func(o quota.Owner) error {
				return a.service.SetLimits(c.who, c.ifMatch, o, typedLimits(in.Body.Limits))
			})
		})
}

// limitsIn answers with the limits of every owner in a scope, or in any for "".
func (a *api) limitsIn(c call, typedScope string) (limitStatusList, error) {
	owners, err := a.service.LimitOwners(c.who)
	if err != nil {
		return limitStatusList{}, err
	}
	if typedScope != "" {
		scope, err := quota.ParseScope(typedScope)
		if err != nil {
			return limitStatusList{}, err
		}
		owners = slices.DeleteFunc(owners, func(owner quota.Owner) bool { return owner.Scope != scope })
	}
	return a.limitsOf(c, owners...)
}

// limitsOf answers with the owners' limits.
func (a *api) limitsOf(c call, owners ...quota.Owner) (limitStatusList, error) {
	notices, err := a.service.Notices(c.who)
	if err != nil {
		return limitStatusList{}, err
	}
	statuses, err := a.service.Statuses(c.who, owners...)
	return limitStatusList{Enforced: !notices.Unenforced, Limits: statuses}, err
}

// limitsAfter answers with an owner's limits, once change has been made if there is one.
func (a *api) limitsAfter(c call, whose LimitOwner, change func(quota.Owner) error) (setting.Current[limitStatusList], error) {
	owner, err := a.service.ParseOwner(c.who, whose.Scope, whose.Name)
	if err == nil && change != nil {
		err = change(owner)
	}
	if err != nil {
		return setting.Current[limitStatusList]{}, err
	}
	revisions, err := a.service.LimitRevisions(c.who, owner)
	if err != nil {
		return setting.Current[limitStatusList]{}, err
	}
	limits, err := a.limitsOf(c, owner)
	return at(revisions[owner.ID()], limits), err
}

package api

import (
	"cmp"
	"net/http"

	"launchpad/internal/admin"
)

type raiseRequestList struct {
	Requests []admin.RaiseRequest `json:"requests"`
}

type grantedRaise struct {
	By    string `json:"by,omitempty" doc:"The amount to add. Left out, it is the one that was asked for."`
	Until string `json:"until,omitempty" doc:"A span such as 2h, a last day or a time. Left out, the raise ends when the limit resets."`
}

type raiseGrant struct {
	ID   string `path:"id"`
	Body *grantedRaise
}

func (a *api) raiseRequests() {
	route(a, operation{"GET /raise-requests", "list-raise-requests", http.StatusOK, admin.View, "List developers' requests for a raise"},
		func(c call, _ *none) (raiseRequestList, error) {
			requests, err := a.service.RaiseRequests(c.who)
			return raiseRequestList{requests}, err
		})
	command(a, operation{"POST /raise-requests/{id}/grant", "grant-raise-request", http.StatusNoContent, admin.Change, "Grant a request for a raise"},
		func(c call, in *raiseGrant) error {
			granted := cmp.Or(in.Body, &grantedRaise{})
			return a.service.GrantRaise(c.who, in.ID, granted.By, granted.Until)
		})
	command(a, operation{"POST /raise-requests/{id}/decline", "decline-raise-request", http.StatusNoContent, admin.Change, "Decline a request for a raise"},
		func(c call, in *identified) error {
			return a.service.DeclineRaise(c.who, in.ID)
		})
}

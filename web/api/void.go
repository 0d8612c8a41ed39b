package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/meter"
)

type voidRequest struct {
	ID   string `path:"id"`
	Body struct {
		Reason string `json:"reason" doc:"Why the request should not count, in up to 500 characters. It goes on the receipt and in the audit log."`
	}
}

func (a *api) void() {
	route(a, operation{"POST /requests/{id}/void", "void-request", http.StatusOK, admin.Change, "Void a request"},
		func(c call, in *voidRequest) (meter.Receipt, error) {
			return a.service.VoidRequest(c.who, in.ID, in.Body.Reason)
		})
}

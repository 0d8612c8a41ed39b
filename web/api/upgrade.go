package api

import (
	"net/http"

	"launchpad/internal/admin"
)

func (a *api) upgrade() {
	route(a, operation{"POST /upgrade", "upgrade", http.StatusOK, admin.Change, "Hand the service to the binary that is now at the daemon's path"},
		func(c call, _ *none) (admin.Upgraded, error) {
			return a.service.Upgrade(c.who)
		})
}

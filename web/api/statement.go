package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/admin/statement"
)

func (a *api) statements() {
	route(a, operation{"GET /statement", "get-statement", http.StatusOK, admin.View, "Get a month's statement"},
		func(c call, in *admin.StatementQuery) (statement.Statement, error) {
			return a.service.Statement(c.who, *in)
		})
	download(a, operation{"GET /statement/export", "export-statement", http.StatusOK, admin.View, "Export a month's statement"},
		func(c call, in *admin.StatementQuery) (admin.Download, error) {
			return a.service.ExportStatement(c.who, *in)
		})
}

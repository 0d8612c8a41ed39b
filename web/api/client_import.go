package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/admin/roster"
)

type clientFile struct {
	Preview bool   `query:"preview" doc:"Says what would happen, and changes nothing."`
	Team    string `query:"team" doc:"The team of the rows that name none. If given, only its clients can be leavers."`
	Sync    bool   `query:"sync" doc:"Also brings existing clients in line with their rows, and offboards the leavers."`
	RawBody []byte `contentType:"text/csv"`
}

func (a *api) clientImports() {
	route(a, operation{"POST /client-imports", "import-clients-from-csv", http.StatusOK, admin.Change, "Import clients from CSV"},
		func(c call, in *clientFile) (admin.Import, error) {
			options := admin.ImportOptions{Team: in.Team, Sync: in.Sync}
			if in.Preview {
				return a.service.PreviewImport(c.who, in.RawBody, options)
			}
			return a.service.ImportClients(c.who, in.RawBody, options, a.url)
		}, func(op *huma.Operation) {
			op.MaxBodyBytes = roster.MaxBytes + 1
		})
}

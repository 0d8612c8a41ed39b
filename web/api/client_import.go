package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/admin/roster"
)

type clientFile struct {
	Preview bool   `query:"preview" doc:"Says what would happen, and changes nothing."`
	Team    string `query:"team" doc:"The team of the rows that name none."`
	RawBody []byte `contentType:"text/csv"`
}

func (a *api) clientImports() {
	op := operation("POST /client-imports", "Import clients from CSV")
	op.MaxBodyBytes = roster.MaxBytes + 1
	op.RejectUnknownQueryParameters = true // a mistyped preview must not import
	huma.Register(a.huma, op, func(ctx context.Context, in *clientFile) (out *body[admin.Import], err error) {
		out = &body[admin.Import]{}
		if in.Preview {
			out.Body, err = a.PreviewImport(in.RawBody, in.Team)
		} else {
			out.Body, err = a.ImportClients(actor(ctx), in.RawBody, in.Team, a.URL)
		}
		return out, a.explain(err)
	})
}

package api

import (
	"context"
	"fmt"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/store/backup"
)

func (a *api) backups() {
	route(a, "GET /backups", "List backups", func(string, *none) (backup.Status, error) { return a.Backups.Status(), nil })
	huma.Register(a.huma, operation("POST /backups", "Create a backup"), func(ctx context.Context, _ *none) (*body[backup.File], error) {
		made, err := a.BackUp(ctx, actor(ctx))
		return &body[backup.File]{made}, a.explain(err)
	})

	// A POST, since the store holds password hashes that a viewer must not get.
	const archiveType = "application/zstd"
	download := operation("POST /backups/download", "Download a new backup")
	download.Responses = map[string]*huma.Response{"200": {Description: "A .tar.zst archive.", Content: map[string]*huma.MediaType{archiveType: {}}}}
	huma.Register(a.huma, download, func(ctx context.Context, _ *none) (*huma.StreamResponse, error) {
		file, size, err := a.DownloadBackup(ctx, actor(ctx))
		if err != nil {
			return nil, a.explain(err)
		}
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			defer file.Close()
			ctx.SetHeader("Content-Type", archiveType)
			ctx.SetHeader("Content-Length", fmt.Sprint(size))
			_, _ = io.Copy(ctx.BodyWriter(), file) // the length tells the reader of a failure
		}}, nil
	})
}

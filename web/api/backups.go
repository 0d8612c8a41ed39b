package api

import (
	"fmt"
	"io"
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/store/backup"
)

const archiveType = "application/zstd"

func (a *api) backups() {
	route(a, operation{"GET /backups", "list-backups", http.StatusOK, admin.View, "List backups"},
		func(c call, _ *none) (backup.Status, error) {
			return a.service.Backups(c.who)
		})
	route(a, operation{"POST /backups", "create-backup", http.StatusCreated, admin.Change, "Create a backup"},
		func(c call, _ *none) (backup.File, error) {
			return a.service.BackUp(c.ctx, c.who)
		})
	stream(a, operation{"POST /backups/download", "download-new-backup", http.StatusOK, admin.Change, "Download a new backup"},
		a.downloadBackup, answersWithFile(archiveType, "A .tar.zst archive."))
}

func (a *api) downloadBackup(c call, _ *none) (http.HandlerFunc, error) {
	file, size, err := a.service.DownloadBackup(c.ctx, c.who)
	if err != nil {
		return nil, err
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		defer file.Close()
		w.Header().Set("Content-Type", archiveType)
		w.Header().Set("Content-Length", fmt.Sprint(size))
		_, _ = io.Copy(w, file) // The length tells the reader of a failure.
	}, nil
}

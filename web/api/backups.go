package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/store/backup"
	"launchpad/web/serve"
)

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
		func(c call, _ *none) (http.HandlerFunc, error) {
			file, size, err := a.service.DownloadBackup(c.ctx, c.who)
			return func(w http.ResponseWriter, _ *http.Request) { serve.Backup(w, "launchpad.tar.zst", file, size) }, err
		}, answersWithArchive)
	stream(a, operation{"POST /backups/{name}/download", "download-backup", http.StatusOK, admin.Change, "Download a listed backup"},
		func(c call, in *named) (http.HandlerFunc, error) {
			file, size, err := a.service.OpenBackup(c.who, in.Name)
			return func(w http.ResponseWriter, _ *http.Request) { serve.Backup(w, in.Name, file, size) }, err
		}, answersWithArchive)
}

var answersWithArchive = answersWithFile(serve.ArchiveType, "A .tar.zst archive of the store. It lacks providers.key and the CA.")

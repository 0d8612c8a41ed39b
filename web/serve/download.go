// Package serve sends files over HTTP, for the console and the admin API alike.
package serve

import (
	"log/slog"
	"mime"
	"net/http"

	"launchpad/internal/admin"
)

// Download streams a file. If it cannot be finished the connection is cut, so
// that nobody takes a part of it for the whole.
func Download(w http.ResponseWriter, r *http.Request, log *slog.Logger, file admin.Download) {
	w.Header().Set("Content-Type", file.Format.ContentType())
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name + "." + string(file.Format)}))
	if file.Incomplete != "" {
		w.Header().Set("X-Launchpad-Incomplete", file.Incomplete)
	}
	if err := file.Write(w); err != nil {
		if r.Context().Err() == nil {
			log.Warn("a download was cut short", "file", file.Name, "error", err)
		}
		panic(http.ErrAbortHandler)
	}
}

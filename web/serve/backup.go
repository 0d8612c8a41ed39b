package serve

import (
	"io"
	"mime"
	"net/http"
	"os"
	"strconv"
)

// ArchiveType is the media type of a backup.
const ArchiveType = "application/zstd"

// Backup sends a backup under the given name, and closes it.
func Backup(w http.ResponseWriter, name string, file *os.File, size int64) {
	defer file.Close()
	w.Header().Set("Content-Type", ArchiveType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, _ = io.Copy(w, file) // The length tells the reader of a failure.
}

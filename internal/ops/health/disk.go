package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"launchpad/internal/base/disk"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
)

// fullBelow is the number of free bytes below which the store cannot be sure of its next writes.
const fullBelow = 1 << 20

// writtenByDaemon matches what the daemon must be able to write in the state directory.
var writtenByDaemon = []string{store.FileName, "*.key", "tools", "tools/*", "models", "backups", "run", "control"}

func checkDisk(_ context.Context, box Box) []result {
	dir := nearestExisting(box.Config.StateDir)
	space, err := disk.At(dir)
	if err == nil {
		// The slash makes a plain file fail the test.
		err = unix.Access(dir+"/", unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return []result{{
			grade: Fail, severity: Critical,
			subject: dir, text: "cannot be written: " + err.Error(),
			fix: "run this with sudo, or set state_dir to a directory that the daemon's user owns",
		}}
	}
	results := []result{checkFreeSpace(dir, space)}
	if path := findForeignFile(box.Config.StateDir); path != "" {
		results = append(results, result{
			grade: Fail, severity: Warning,
			subject: path, text: "was made by another user, and the daemon's user cannot write it",
			fix: "sudo chown -R --reference=" + dir + " " + dir,
		})
	}
	return results
}

// nearestExisting returns dir, or else the directory under which it will be made.
func nearestExisting(dir string) string {
	for errors.Is(unix.Access(dir, unix.F_OK), fs.ErrNotExist) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func checkFreeSpace(dir string, space disk.Space) result {
	const freeSomeSpace = `delete weights under models/ that no model uses, or old backups; "launchpad compact" shrinks the store`
	free := words.Bytes(space.FreeBytes)
	switch {
	case space.FreeBytes < fullBelow:
		return result{
			grade: Fail, severity: Critical, page: pages.Retention,
			subject: "The disk", text: "of " + dir + " is full",
			fix: freeSomeSpace,
		}
	case space.FreeBytes < space.Reserve():
		return result{
			grade: Warn, severity: Critical, page: pages.Retention,
			subject: "The disk", text: fmt.Sprintf("of %s has only %s free, and requests are refused once it is full", dir, free),
			fix: freeSomeSpace,
		}
	}
	return result{grade: OK, subject: "The disk", text: fmt.Sprintf("of %s has %s free of %s", dir, free, words.Bytes(space.TotalBytes))}
}

// findForeignFile returns a path that the daemon must write, but cannot because another user owns it.
// It returns "" if there is none.
func findForeignFile(stateDir string) string {
	for _, pattern := range writtenByDaemon {
		names, _ := fs.Glob(os.DirFS(stateDir), pattern) // Only a malformed pattern is an error.
		for _, name := range names {
			var info unix.Stat_t
			path := filepath.Join(stateDir, name)
			if unix.Lstat(path, &info) == nil && int(info.Uid) != os.Geteuid() && unix.Access(path, unix.W_OK) != nil {
				return path
			}
		}
	}
	return ""
}

package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"launchpad/internal/base/disk"
	"launchpad/internal/store"
)

// lastRoom is too little for the store to be sure of its next writes.
const lastRoom = 1 << 20

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func (e *exam) disk() {
	dir := e.Config.StateDir
	for errors.Is(unix.Access(dir, unix.F_OK), fs.ErrNotExist) {
		dir = filepath.Dir(dir) // where it will be made
	}
	const makeRoom = `delete weights under models/ that no model uses, or old backups; "launchpad compact" shrinks the store`
	space, err := disk.At(dir)
	switch err = cmp.Or(err, unix.Access(dir+"/", unix.W_OK|unix.X_OK)); {
	case err != nil:
		e.note("disk", Fail, "run this with sudo, or set state_dir to a directory that the daemon's user owns", "%s cannot be written: %v", dir, err)
		return
	case space.FreeBytes < lastRoom:
		e.note("disk", Fail, makeRoom, "%s is full", dir)
	case space.FreeBytes < space.Reserve():
		e.note("disk", Warn, makeRoom, "%s has only %s free", dir, size(space.FreeBytes))
	default:
		e.ok("disk", "%s has %s free of %s", dir, size(space.FreeBytes), size(space.TotalBytes))
	}
	if path := foreign(e.Config.StateDir); path != "" {
		e.note("disk", Fail, "sudo chown -R --reference="+dir+" "+dir, "the daemon's user cannot write %s, which another user made", path)
	}
}

// foreign finds a file that the daemon must write, and that another user's ownership keeps it from.
func foreign(dir string) string {
	for _, pattern := range []string{store.FileName, "*.key", "tools", "tools/*", "models", "backups", "run", "control"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are good
		for _, name := range names {
			var info unix.Stat_t
			path := filepath.Join(dir, name)
			if unix.Lstat(path, &info) == nil && int(info.Uid) != os.Geteuid() && unix.Access(path, unix.W_OK) != nil {
				return path
			}
		}
	}
	return ""
}

func (e *exam) store() {
	if e.Daemon != nil {
		if err := e.Daemon.Ledger.Damage(); err != nil {
			e.note("store", Fail, store.DamageAdvice, "some of the ledger cannot be read: %v", err)
		} else if err := e.Daemon.Ledger.Err(); err != nil {
			e.note("store", Fail, "make room on its disk; serving resumes by itself", "requests are refused: %v", err)
		} else {
			e.storeSize(e.Daemon.Backups.StoreSize())
		}
		return
	}
	const restore = `"launchpad backup list" shows the backups, and "launchpad backup restore FILE" puts one in place`
	if err := e.Config.Backups.CheckNotLost(e.Config.StateDir); err != nil {
		e.note("store", Fail, restore, "%s is missing, though it has backups", store.Path(e.Config.StateDir))
		return
	}
	db, err := store.Read(e.Config.StateDir)
	if err == nil {
		defer db.Close()
		err = db.View(store.Check)
	}
	switch {
	case err == nil:
		e.storeSize(store.SizeOf(db))
	case errors.Is(err, fs.ErrNotExist):
		e.ok("store", "it will be made at the first start")
	case errors.Is(err, store.ErrInUse):
		e.note("store", Warn, "run this again in a moment", "a daemon that is starting or stopping has it")
	case errors.Is(err, fs.ErrPermission):
		e.note("store", Fail, "run this with sudo, or give the file to the daemon's user", "%v", err)
	default:
		e.note("store", Fail, restore, "%v", err)
	}
}

func (e *exam) storeSize(s store.Size) {
	if s.FreeBytes > max(s.Bytes/2, 1<<30) {
		e.note("store", Warn, `it uses them again; to give them back, stop the daemon and run "launchpad compact"`, "%s of its %s are free pages", size(s.FreeBytes), size(s.Bytes))
	} else {
		e.ok("store", "it holds %s", size(s.Bytes-s.FreeBytes))
	}
}

func (e *exam) backups() {
	set, status := e.Config.Backups, e.Config.Backups.Status()
	if e.Daemon != nil {
		status = e.Daemon.Backups.Status()
	}
	const now = `"launchpad backup create" makes one now`
	switch {
	case status.Error != "":
		e.note("backups", Warn, "see that "+set.Dir+" has room and can be written, which outside the state directory takes ReadWritePaths in the unit; then "+now, "%s", status.Error)
	case set.Every == 0:
		e.note("backups", Skip, "", "none are scheduled")
	case len(status.Files) == 0:
		e.ok("backups", "there is none yet; the first is made 10 minutes after a start")
	case e.Now.Sub(status.Files[0].Time) > 2*set.Every+time.Hour:
		e.note("backups", Warn, now, "the newest was made %s", e.ago(status.Files[0].Time))
	default:
		e.ok("backups", "%s has %d, and the newest was made %s", set.Dir, len(status.Files), e.ago(status.Files[0].Time))
	}
}

func (e *exam) ago(t time.Time) string { return humanize.RelTime(t, e.Now, "ago", "from now") }

package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
)

func checkStore(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return checkClosedStore(box)
	}
	var faults []result
	if err := box.Daemon.Ledger.Err(); err != nil {
		faults = append(faults, result{
			grade: Fail, severity: Critical, page: pages.Requests,
			subject: "Requests", text: "are refused, since the ledger cannot be written: " + err.Error(),
			fix: "make room on its disk; serving resumes by itself",
		})
	}
	if err := box.Daemon.Ledger.Damage(); err != nil {
		faults = append(faults, result{
			grade: Fail, severity: Critical, page: pages.Backups,
			subject: "The store", text: "is damaged, so some of the ledger cannot be read: " + err.Error(),
			fix: store.DamageAdvice,
		})
	}
	if len(faults) > 0 {
		return faults
	}
	return checkStoreSize(box.Daemon.Backups.StoreSize())
}

// checkClosedStore reads the whole store of a daemon that is stopped.
func checkClosedStore(box Box) []result {
	const restore = `"launchpad backup list" shows the backups, and "launchpad backup restore FILE" puts one in place`
	stateDir := box.Config.StateDir
	if box.Config.Backups.CheckNotLost(stateDir) != nil {
		return []result{{grade: Fail, subject: store.Path(stateDir), text: "is missing, though it has backups", fix: restore}}
	}
	size, err := readStore(stateDir)
	switch {
	case err == nil:
		return checkStoreSize(size)
	case errors.Is(err, fs.ErrNotExist):
		return passed("The store", "will be made at the first start")
	case errors.Is(err, store.ErrInUse):
		return []result{{grade: Warn, subject: "The store", text: "is held by a daemon that is starting or stopping", fix: "run this again in a moment"}}
	case errors.Is(err, fs.ErrPermission):
		return []result{{grade: Fail, subject: "The store", text: "cannot be read: " + err.Error(), fix: "run this with sudo, or give the file to the daemon's user"}}
	}
	return []result{{grade: Fail, subject: "The store", text: "cannot be used: " + err.Error(), fix: restore}}
}

func readStore(stateDir string) (store.Size, error) {
	db, err := store.Read(stateDir)
	if err != nil {
		return store.Size{}, err
	}
	defer db.Close()
	if err := store.View(db, store.Check); err != nil {
		return store.Size{}, err
	}
	return store.SizeOf(db), nil
}

func checkStoreSize(size store.Size) []result {
	if size.FreeBytes > max(size.Bytes/2, 1<<30) {
		return []result{{
			grade:   Warn,
			subject: "The store", text: fmt.Sprintf("takes %s, of which %s are free pages", words.Bytes(size.Bytes), words.Bytes(size.FreeBytes)),
			fix: `it uses them again; to give them back, stop the daemon and run "launchpad compact"`,
		}}
	}
	return passed("The store", "holds "+words.Bytes(size.Bytes-size.FreeBytes))
}

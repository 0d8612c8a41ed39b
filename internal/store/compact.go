package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	bolt "go.etcd.io/bbolt"

	"launchpad/internal/base/disk"
)

const (
	// compactStep bounds the memory that a compaction takes.
	compactStep         = 32 << 20
	compactDraftPattern = FileName + ".compact-*"
)

// Compact rewrites the store in dir without its free pages, and returns its
// length before and after. The copy is made in dir and renamed, unless scratch
// names a directory: then it is made there and copied back, so dir needs no room.
func Compact(dir, scratch string) (before, after int64, err error) {
	db, err := open(Path(dir), false)
	if err != nil {
		return 0, 0, explain(dir, err)
	}
	defer db.Close()
	if err := db.View(Check); err != nil {
		return 0, 0, explain(dir, err)
	}
	disk.Sweep(dir, compactDraftPattern)
	size := SizeOf(db)
	draftDir := cmp.Or(scratch, dir)
	if err := checkSpace(draftDir, size.Bytes-size.FreeBytes); err != nil {
		return 0, 0, err
	}
	draft, err := os.CreateTemp(draftDir, compactDraftPattern)
	if err != nil {
		return 0, 0, err
	}
	defer draft.Close()
	after, err = compactInto(draft, db)
	if err != nil {
		return 0, 0, errors.Join(fmt.Errorf("write %s: %w; the store is unchanged", draft.Name(), err), os.Remove(draft.Name()))
	}
	if scratch == "" {
		return size.Bytes, after, errors.Join(os.Rename(draft.Name(), Path(dir)), disk.Sync(dir))
	}
	if err := overwrite(Path(dir), draft); err != nil {
		return 0, 0, fmt.Errorf("%w; the data is safe: make room, then run launchpad backup restore %s", err, draft.Name())
	}
	return size.Bytes, after, os.Remove(draft.Name())
}

func checkSpace(dir string, need int64) error {
	space, err := disk.At(dir)
	if err != nil {
		return err
	}
	if space.FreeBytes < need {
		return fmt.Errorf("the copy needs up to %s and %s has %s free; name a directory on another disk with --scratch",
			humanize.IBytes(uint64(need)), dir, humanize.IBytes(uint64(space.FreeBytes)))
	}
	return nil
}

func compactInto(draft *os.File, from *DB) (size int64, err error) {
	if err := dropParkedPages(from); err != nil {
		return 0, err
	}
	to, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		return 0, err
	}
	err = bolt.Compact(to, from.DB, compactStep)
	size = SizeOf(wrap(to)).Bytes
	if err := errors.Join(err, to.Close()); err != nil {
		return 0, err
	}
	return size, errors.Join(draft.Truncate(size), draft.Sync(), disk.Sync(filepath.Dir(draft.Name())))
}

// dropParkedPages frees the parked pages, which bbolt would otherwise copy like any records.
// It leaves the long freelist unwritten, since the disk may be full and the file is about to be replaced.
func dropParkedPages(db *DB) error {
	if !hasParkedPages(db) {
		return nil
	}
	db.NoFreelistSync = true
	return db.Update(func(tx *Tx) error { return tx.DeleteBucket(parkedBucket) })
}

// overwrite empties the file first, so that if it is interrupted, what is left is refused as cut short.
func overwrite(path string, with io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	err = file.Sync()
	if err == nil {
		_, err = io.Copy(file, with)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

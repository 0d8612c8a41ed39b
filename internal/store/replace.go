package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	bolt "go.etcd.io/bbolt"

	"launchpad/internal/base/disk"
)

// compactStep bounds the memory that a compaction takes.
const compactStep = 32 << 20

// Lock keeps daemons out of dir, whatever state its store is in.
func Lock(dir string) (release func(), err error) {
	file, err := os.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil || !isAt(file, Path(dir)) {
		_ = file.Close()
		return nil, explain(dir, ErrInUse)
	}
	return func() { _ = file.Close() }, nil
}

func unlock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// Verify says why the file at path could not serve as the store.
func Verify(path string) error {
	db, err := open(path, true)
	if err != nil {
		return err
	}
	return errors.Join(db.View(Check), db.Close())
}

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
	const draftPattern = FileName + ".compact-*"
	disk.Sweep(dir, draftPattern)
	size, inPlace := SizeOf(db), scratch != ""
	if !inPlace {
		scratch = dir
	}
	if space, err := disk.At(scratch); err != nil {
		return 0, 0, err
	} else if need := size.Bytes - size.FreeBytes; space.FreeBytes < need {
		return 0, 0, fmt.Errorf("the copy needs up to %s and %s has %s free; name a directory on another disk with --scratch",
			humanize.IBytes(uint64(need)), scratch, humanize.IBytes(uint64(space.FreeBytes)))
	}
	draft, err := os.CreateTemp(scratch, draftPattern)
	if err != nil {
		return 0, 0, err
	}
	defer draft.Close()
	if after, err = compactInto(draft, db); err != nil {
		return 0, 0, errors.Join(fmt.Errorf("write %s: %w; the store is unchanged", draft.Name(), err), os.Remove(draft.Name()))
	}
	if !inPlace {
		return size.Bytes, after, errors.Join(os.Rename(draft.Name(), Path(dir)), disk.Sync(dir))
	}
	if err := overwrite(Path(dir), draft); err != nil {
		return 0, 0, fmt.Errorf("%w; the data is safe: make room, then run launchpad backup restore %s", err, draft.Name())
	}
	return size.Bytes, after, os.Remove(draft.Name())
}

func compactInto(draft *os.File, from *DB) (size int64, err error) {
	to, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		return 0, err
	}
	err = bolt.Compact(to, from, compactStep)
	size = SizeOf(to).Bytes
	if err := errors.Join(err, to.Close()); err != nil {
		return 0, err
	}
	return size, errors.Join(draft.Truncate(size), draft.Sync(), disk.Sync(filepath.Dir(draft.Name())))
}

// overwrite empties the file first, so that if it is interrupted, what is left is refused as cut short.
func overwrite(path string, with io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	if err = file.Sync(); err == nil {
		_, err = io.Copy(file, with)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// Package store opens the one bbolt file that holds everything Launchpad
// keeps, guards its format version, and checks, compacts and replaces it.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"launchpad/internal/base/disk"
)

// Format is the version of the stored data that this build writes. It reads
// older ones too, and Migrate brings them up to date.
const Format = 2

// FileName is the store's name inside the state directory.
const FileName = "launchpad.db"

// mapSize is address space, not memory. A map that never has to grow means
// that a reader never blocks the writer.
const mapSize = 64 << 30

// ErrInUse means that another process has the store.
var ErrInUse = errors.New("in use by another launchpad")

var (
	metaBucket = []byte("meta")
	formatKey  = []byte("format")
)

// Tx is a transaction on the store. Bytes read in it are valid only until it ends.
type Tx = bolt.Tx

// Path is where the store of a state directory is.
func Path(dir string) string { return filepath.Join(dir, FileName) }

// Open opens the store in dir, creating both on first use. It holds an
// exclusive lock on the file, which is what keeps a second daemon out of dir.
func Open(dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create state directory: %w", err)
	}
	if _, err := os.Lstat(Path(dir)); errors.Is(err, fs.ErrNotExist) {
		if err := create(dir); err != nil {
			return nil, fmt.Errorf("create %s: %w", Path(dir), err)
		}
	}
	db, err := open(Path(dir), false)
	return db, explain(dir, err)
}

// Read opens the store in dir for reading. It too keeps a daemon out.
func Read(dir string) (*DB, error) {
	db, err := open(Path(dir), true)
	return db, explain(dir, err)
}

func explain(dir string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrInUse):
		return fmt.Errorf("state directory %s is %w; stop that one or set a different state_dir", dir, err)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf(`open %s: %w; put a backup in its place with "launchpad backup restore", or move the file away to start with an empty ledger`, Path(dir), err)
	}
	return fmt.Errorf("open %s: %w", Path(dir), err)
}

// create names a new store only once it is whole, so that a crash or a full disk leaves no damaged one.
func create(dir string) error {
	draft, err := os.CreateTemp(dir, FileName+".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	db, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{OpenFile: func(string, int, os.FileMode) (*os.File, error) { return draft, nil }})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(stamp), db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), Path(dir)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.Sync(dir)
}

func stamp(tx *Tx) error { return putFormat(tx, Format) }

// open writes nothing, so a file that it refuses is left as it was.
func open(path string, readOnly bool) (*DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		// The caller names the path.
		return nil, errors.Unwrap(err)
	}
	if info.Size() < 2*int64(os.Getpagesize()) {
		// bbolt would take an empty file for a new store.
		return nil, errCutShort
	}
	if err := checkIfNoFreelist(path); err != nil {
		return nil, err
	}
	var db *bolt.DB
	var file *os.File
	err = guard(func() (err error) {
		db, err = bolt.Open(path, 0o600, &bolt.Options{
			Timeout: 200 * time.Millisecond, InitialMmapSize: mapSize, FreelistType: bolt.FreelistArrayType,
			ReadOnly: readOnly, PreLoadFreelist: true,
			OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
				file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
				return file, err
			},
		})
		switch {
		case errors.Is(err, bolterrors.ErrTimeout), err == nil && !isAt(file, path):
			return ErrInUse
		case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
			return damaged(err)
		case err != nil:
			return err
		}
		return db.View(func(tx *Tx) error { return accept(tx, file) })
	})
	switch {
	case err == nil:
		readAhead(db)
		return wrap(db), nil
	case db != nil:
		_ = db.Close()
	case file != nil:
		// bbolt panicked with the file locked and mapped.
		_ = unlock(file)
		_ = file.Close()
	}
	return nil, err
}

// readAhead takes back bbolt's MADV_RANDOM, under which a scan of a file that is not cached reads it a page at a time.
func readAhead(db *bolt.DB) {
	// This is only advice, so a failure does not matter.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, db.Info().Data, mapSize, syscall.MADV_NORMAL)
}

// isAt is false if a restore or a compaction replaced the file while we waited for its lock.
func isAt(file *os.File, path string) bool {
	held, _ := file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(held, named)
}

// accept refuses a store that this build cannot read.
func accept(tx *Tx, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return errCutShort
	}
	format, err := storedFormat(tx)
	if err != nil {
		return err
	}
	if format > Format {
		return fmt.Errorf("the store has format %d and this build reads up to %d; run the newer Launchpad that wrote it, or restore a backup from before the upgrade", format, Format)
	}
	return walk(tx.Cursor(), tx.Bucket, nil, checkedAtOpen)
}

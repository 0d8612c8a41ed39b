// Package store opens the one bbolt file that holds everything Launchpad
// keeps, and guards its format version.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Format is the version of the stored data that this build reads and writes.
const Format = 1

// FileName is the store's name inside the state directory.
const FileName = "launchpad.db"

// mapSize is address space, not memory. A map that never has to grow means
// that a reader never blocks the writer.
const mapSize = 64 << 30

var (
	metaBucket = []byte("meta")
	formatKey  = []byte("format")
)

// DB is the open store.
type DB = bolt.DB

// Tx is a transaction on the store. Bytes read in it are valid only until it ends.
type Tx = bolt.Tx

// Open opens the store in dir, creating both on first use. It holds an
// exclusive lock on the file, which is what keeps a second daemon out of dir.
func Open(dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create state directory: %w", err)
	}
	path := filepath.Join(dir, FileName)
	db, err := open(path)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("state directory %s is in use by another launchpad; stop that one or set a different state_dir", dir)
	case err != nil:
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func open(path string) (db *DB, err error) {
	// bbolt panics, or faults on its memory map, when pages are damaged.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
		if err != nil && db != nil {
			_ = db.Close()
		}
	}()
	// bbolt would take an empty file for a new store.
	if info, err := os.Stat(path); err == nil && info.Size() < 2*int64(os.Getpagesize()) {
		return nil, damaged("it is cut short")
	}
	db, err = bolt.Open(path, 0o600, &bolt.Options{
		Timeout:         200 * time.Millisecond,
		InitialMmapSize: mapSize,
		FreelistType:    bolt.FreelistMapType,
	})
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		return nil, damaged(err)
	} else if err != nil {
		return nil, err
	}
	return db, db.Update(checkFormat)
}

func damaged(cause any) error {
	return fmt.Errorf("the file is damaged (%v); put a backup in its place, or move it away to start with an empty ledger", cause)
}

// checkFormat stamps a new store, and refuses one that this build cannot read.
func checkFormat(tx *Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return err
		}
		return meta.Put(formatKey, []byte(strconv.Itoa(Format)))
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return errors.New("the file is not a Launchpad store")
	}
	format, err := strconv.Atoi(string(meta.Get(formatKey)))
	if err != nil {
		return damaged(err)
	}
	if format > Format {
		return fmt.Errorf("the store has format %d and this build reads up to %d; run the newer Launchpad that wrote it", format, Format)
	}
	return nil
}

package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"

	"launchpad/internal/base/disk"
)

// A migration turns a store of one format into the next format.
type migration func(*Tx) error

// migrations has a step for each format but the newest: the first makes format 2
// of format 1. To add a format, append a step and raise Format.
//
// All the steps that a store needs run in one transaction, which holds what they
// change in memory. A step must therefore not rewrite the ledger's rows or
// rollups. Give those a new encoding that can be told from the old one instead.
// A step names the buckets that it uses itself, since it must not change when
// the packages that own them do.
var migrations = []migration{
	seedClockFromNewestRow,
}

// FormatOf returns the format of an open store.
func FormatOf(db *DB) (format int, err error) {
	err = View(db, func(tx *Tx) error {
		format, err = storedFormat(tx)
		return err
	})
	return format, err
}

func storedFormat(tx *Tx) (int, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return 0, errors.New("the file is not a Launchpad store")
	}
	format, err := strconv.Atoi(string(meta.Get(formatKey)))
	if err != nil {
		return 0, damaged(err)
	}
	if format < 1 {
		return 0, damaged(fmt.Sprint("its format is ", format))
	}
	return format, nil
}

func putFormat(tx *Tx, format int) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	return meta.Put(formatKey, []byte(strconv.Itoa(format)))
}

// Migrate brings a store to Format, and does nothing if it is there already.
// It first calls backUp with the old format, and stops if that fails. A crash
// or an error at any point leaves the store either wholly old or wholly new.
func Migrate(db *DB, backUp func(format int) error) error {
	return migrate(db, migrations, backUp)
}

func migrate(db *DB, steps []migration, backUp func(format int) error) error {
	from, err := FormatOf(db)
	if err != nil {
		return err
	}
	to := len(steps) + 1
	if from >= to {
		return nil
	}
	failed := func(cause error) error {
		return fmt.Errorf("upgrade %s from format %d to %d: %w; the store is unchanged, and the older Launchpad can still use it", db.Path(), from, to, cause)
	}
	if err := backUp(from); err != nil {
		return failed(fmt.Errorf("it is backed up first, but %w", err))
	}
	err = Update(db, func(tx *Tx) error {
		for _, step := range steps[from-1:] {
			if err := step(tx); err != nil {
				return err
			}
		}
		return putFormat(tx, to)
	})
	if IsFull(err) {
		return failed(fmt.Errorf("its disk is full, so make room and start again (%w)", err))
	}
	if err != nil {
		return failed(err)
	}
	return nil
}

// CopyAsItIs copies the store's file to path without checking it, for a store that is too damaged to back up.
func CopyAsItIs(db *DB, path string) error {
	dir := filepath.Dir(path)
	disk.Sweep(dir, "."+filepath.Base(path)+"*")
	space, err := disk.At(dir)
	if err != nil {
		return err
	}
	if need := SizeOf(db).Bytes + space.Reserve(); space.FreeBytes < need {
		return fmt.Errorf("%s has %s free, and the copy needs %s; make room",
			dir, humanize.IBytes(uint64(space.FreeBytes)), humanize.IBytes(uint64(need)))
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	err = View(db, func(tx *Tx) error {
		_, err := tx.WriteTo(draft)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(draft.CloseAtomicallyReplace(), disk.Sync(dir))
}

// seedClockFromNewestRow makes format 2. That format has a new encoding of rows,
// which the ledger reads side by side with the old one, and a trusted time. The
// newest row is the last time that a format-1 store is known to have been in use.
func seedClockFromNewestRow(tx *Tx) error {
	rows := tx.Bucket([]byte("rows"))
	if rows == nil {
		return nil
	}
	c := rows.Cursor()
	id, _ := c.Last()
	// Rows from the future were dated by a wrong clock, and are passed over.
	if future, _ := c.Seek(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixNano()))); future != nil {
		id, _ = c.Prev()
	}
	if id == nil {
		return nil
	}
	admitted := time.Unix(0, int64(binary.BigEndian.Uint64(id)))
	return clockTable.Put(tx, clockKey, trustedClock{Time: admitted.UTC()})
}

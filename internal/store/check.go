package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// checkedAtOpen is how many of a bucket's last records a start reads: all of the small
// tables, and only the end of the two that grow with every request, so that a long ledger slows no start.
func checkedAtOpen(bucket []byte) int {
	if name := string(bucket); name == "rows" || name == "rollups" {
		return 2_000
	}
	return 100_000
}

// ErrDamaged means that a file is not a sound store.
var ErrDamaged = errors.New("the file is damaged")

var errCutShort = damaged("it is cut short")

func damaged(cause any) error { return fmt.Errorf("%w (%v)", ErrDamaged, cause) }

// guard runs read, in which bbolt panics, or faults on its memory map, if pages are damaged.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	return read()
}

// Check reads every record. Pages have no checksums, so it finds a broken page
// or a key out of order, and not a changed byte within a value.
func Check(tx *Tx) error {
	return guard(func() error { return walk(tx.Cursor(), tx.Bucket, nil, func([]byte) int { return math.MaxInt }) })
}

// walk reads the last records of the named bucket, and of each bucket among them.
func walk(c *bolt.Cursor, bucket func([]byte) *bolt.Bucket, name []byte, limit func(name []byte) int) error {
	var later []byte
	left := limit(name)
	for key, value := c.Last(); key != nil && left > 0; key, value = c.Prev() {
		if later != nil && bytes.Compare(key, later) >= 0 {
			return damaged("its keys are out of order")
		}
		later, left = key, left-1
		if value != nil {
			crc32.ChecksumIEEE(value) // faults if the value lies outside the file
		} else if b := bucket(key); b != nil {
			if err := walk(b.Cursor(), b.Bucket, key, limit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Size is the store's length, and how much of that is free pages, which it uses again but never gives back.
type Size struct {
	Bytes     int64 `json:"bytes"`
	FreeBytes int64 `json:"free_bytes"`
}

// SizeOf measures an open store.
func SizeOf(db *DB) (s Size) {
	_ = db.View(func(tx *Tx) error { s.Bytes = tx.Size(); return nil }) // fails only once it is closed
	s.FreeBytes = int64(db.Stats().FreePageN) * int64(db.Info().PageSize)
	return s
}

// FullAdvice is what to tell an administrator when IsFull.
const FullAdvice = "the state directory's disk is full, so this could not be saved; make room, and try again"

// IsFull reports whether a write failed for lack of room.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

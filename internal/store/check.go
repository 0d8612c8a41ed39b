package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

// ErrDamaged means that a file is not a sound store.
var ErrDamaged = errors.New("the file is damaged")

var errCutShort = damaged("it is cut short")

func damaged(cause any) error { return fmt.Errorf("%w (%v)", ErrDamaged, cause) }

// guard runs read, and returns as an error the panic or the memory fault that a damaged page causes in bbolt.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	return read()
}

// checkedAtOpen says how many of a bucket's last records a start reads. It reads all
// of the small tables and only the end of the large ones, so that a long ledger slows no start.
func checkedAtOpen(bucket []byte) int {
	switch string(bucket) {
	case string(parkedBucket):
		return 0
	case "rows", "rollups":
		return 2_000
	default:
		return 100_000
	}
}

// Check reads every record. Pages have no checksums, so it finds a broken page
// or a key out of order, and not a changed byte within a value.
//
// Its one long transaction would make a store that takes commits grow. Check a Copy of such a store.
func Check(tx *Tx) error {
	everyRecord := func([]byte) int { return math.MaxInt }
	return guard(func() error { return walk(tx.Cursor(), tx.Bucket, nil, everyRecord) })
}

// Verify says why the file at path could not serve as the store.
func Verify(path string) error {
	db, err := open(path, true)
	if err != nil {
		return err
	}
	return errors.Join(db.View(Check), db.Close())
}

// checkIfNoFreelist checks the whole of a store that an older build left without its freelist.
// On opening such a store bbolt reads all of it in a goroutine of its own, where a damaged page
// would end the process. A file that cannot be opened at all is left for the caller to explain.
func checkIfNoFreelist(path string) error {
	db, openErr := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true, Timeout: time.Millisecond, InitialMmapSize: mapSize})
	if openErr != nil {
		return nil // The caller's own attempt fails in the same way.
	}
	defer db.Close()
	readAhead(db)
	return db.View(func(tx *Tx) error {
		meta, err := readMetaPages(tx, db.Info().PageSize)
		if err != nil || firstFreelistPage(meta) != noFreelist {
			return err
		}
		return Check(tx)
	})
}

// searchEvery is how often walk also searches for a key that it has come to. Only a
// search reads the keys of branch pages. Most pages have more records than this.
const searchEvery = 8

// walk reads the last records of the named bucket, and of each bucket among them.
func walk(c *bolt.Cursor, bucket func([]byte) *bolt.Bucket, name []byte, limit func(name []byte) int) error {
	left := limit(name)
	if left == 0 {
		return nil
	}
	var laterKey []byte
	searcher := c.Bucket().Cursor()
	for key, value := c.Last(); key != nil && left > 0; key, value = c.Prev() {
		if laterKey != nil && bytes.Compare(key, laterKey) >= 0 {
			return damaged("its keys are out of order")
		}
		laterKey = key
		left--
		if left%searchEvery == 0 {
			if found, _ := searcher.Seek(key); !bytes.Equal(found, key) {
				return damaged("a search does not find one of its keys")
			}
		}
		if value != nil {
			crc32.ChecksumIEEE(value) // This faults if the value lies outside the file.
			continue
		}
		if nested := bucket(key); nested != nil {
			if err := walk(nested.Cursor(), nested.Bucket, key, limit); err != nil {
				return err
			}
		}
	}
	return nil
}

// FullAdvice is what to tell an administrator when IsFull.
const FullAdvice = "the state directory's disk is full, so this could not be saved; make room, and try again"

// IsFull reports whether a write failed for lack of room.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

package store

import (
	"context"
	"encoding/binary"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// parkedBucket holds the free pages that are not on the freelist.
//
// Every commit writes bbolt's whole freelist, because a start without one has to read
// the whole store. To keep commits cheap, the list is kept short: surplus free pages are
// parked, which means filled with blank records, and those are deleted again as the list
// runs low. The bucket's keys count from 1, and its sequence is the last of them.
var parkedBucket = []byte("parked_pages")

const (
	// The freelist is kept between these lengths, as far as parked pages allow.
	minFreePages = 512
	maxFreePages = 2048
	// pagesPerPark and pagesPerUnpark bound a transaction that commits have to wait for.
	pagesPerPark   = 256
	pagesPerUnpark = 128

	// blanksPerPage is the fewest records at which bbolt splits a node into single pages.
	// A longer node would need neighbouring free pages, and grow the file for lack of them.
	blanksPerPage = 4
	// blankOverhead covers a blank's key, its header, and its share of the page's header.
	blankOverhead = 32
)

// BalanceFreelist parks or unparks a few pages if the freelist is too long or too short.
// It is for a writer to call after each commit, and costs next to nothing otherwise.
func BalanceFreelist(db *DB) error {
	stats := db.Stats()
	if stats.FreePageN > maxFreePages {
		return park(db, pagesPerPark)
	}
	if stats.FreePageN+stats.PendingPageN < minFreePages && hasParkedPages(db) {
		return unpark(db, pagesPerUnpark)
	}
	return nil
}

// ShortenFreelist parks pages until the freelist is short, or ctx ends. It is for a long
// list, such as a migration or an older build leaves.
func ShortenFreelist(ctx context.Context, db *DB) error {
	for ctx.Err() == nil {
		free := db.Stats().FreePageN
		if free <= maxFreePages {
			break
		}
		// Each step also writes the list, which has 512 entries to a page, so a step grows with the list.
		if err := park(db, max(pagesPerPark, free/128)); err != nil {
			return err
		}
	}
	return nil
}

func park(db *DB, pages int) error {
	return updateParked(db, func(parked *bolt.Bucket) error {
		blank := make([]byte, db.Info().PageSize/blanksPerPage-blankOverhead)
		for range pages * blanksPerPage {
			number, err := parked.NextSequence()
			if err != nil {
				return err
			}
			if err := parked.Put(blankKey(number), blank); err != nil {
				return err
			}
		}
		return nil
	})
}

func unpark(db *DB, pages int) error {
	return updateParked(db, func(parked *bolt.Bucket) error {
		last := parked.Sequence()
		kept := last - min(last, uint64(pages*blanksPerPage))
		for number := last; number > kept; number-- {
			if err := parked.Delete(blankKey(number)); err != nil {
				return err
			}
		}
		return parked.SetSequence(kept)
	})
}

func updateParked(db *DB, change func(parked *bolt.Bucket) error) error {
	err := Update(db, func(tx *Tx) error {
		parked, err := tx.CreateBucketIfNotExists(parkedBucket)
		if err != nil {
			return err
		}
		parked.FillPercent = 1
		return change(parked)
	})
	if err != nil {
		return fmt.Errorf("balance the freelist: %w", err)
	}
	return nil
}

func blankKey(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

func hasParkedPages(db *DB) (has bool) {
	_ = View(db, func(tx *Tx) error { // A store that is closed or damaged has none to give.
		has = parkedPages(tx) > 0
		return nil
	})
	return has
}

func parkedPages(tx *Tx) int64 {
	parked := tx.Bucket(parkedBucket)
	if parked == nil {
		return 0
	}
	return int64(parked.Sequence() / blanksPerPage)
}

// Size is the store's length, and how much of that is free pages, which it uses again but never gives back.
type Size struct {
	Bytes     int64 `json:"bytes"`
	FreeBytes int64 `json:"free_bytes"`
}

// SizeOf measures an open store. Parked pages count as free.
func SizeOf(db *DB) (size Size) {
	_ = View(db, func(tx *Tx) error { // Of a store that is closed or damaged, it measures what it can.
		size.Bytes = tx.Size()
		freePages := int64(db.Stats().FreePageN) + parkedPages(tx)
		size.FreeBytes = freePages * int64(db.Info().PageSize)
		return nil
	})
	return size
}

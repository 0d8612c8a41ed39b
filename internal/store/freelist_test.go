package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// appendPages adds about so many pages of blobs, and returns their keys.
func appendPages(t testing.TB, db *DB, pages int) (keys [][]byte) {
	blob := make([]byte, os.Getpagesize()/blanksPerPage-blankOverhead)
	noError(t, db.Update(func(tx *Tx) error {
		blobs, err := tx.CreateBucketIfNotExists(blobBucket)
		noError(t, err)
		blobs.FillPercent = 1
		for range pages * blanksPerPage {
			number, _ := blobs.NextSequence()
			keys = append(keys, binary.BigEndian.AppendUint64(nil, number))
			err = errors.Join(err, blobs.Put(keys[len(keys)-1], blob))
		}
		return err
	}))
	return keys
}

// scatterFreePages leaves about so many free pages, in short runs between used ones.
func scatterFreePages(t testing.TB, db *DB, pages int) {
	random := rand.New(rand.NewPCG(1, 1))
	keys := appendPages(t, db, pages*5/4)
	noError(t, db.Update(func(tx *Tx) (err error) {
		for page := range len(keys) / blanksPerPage {
			if random.IntN(5) == 0 {
				continue
			}
			for _, key := range keys[page*blanksPerPage:][:blanksPerPage] {
				err = errors.Join(err, tx.Bucket(blobBucket).Delete(key))
			}
		}
		return err
	}))
	appendPages(t, db, 1) // The deleted pages become free only at the next commit.
}

func TestParkedPagesShortenTheFreelistAndAreUsedAgain(t *testing.T) {
	const pages = 10_000
	db := openUnsynced(t, t.TempDir())
	scatterFreePages(t, db, pages)
	before := SizeOf(db)

	noError(t, ShortenFreelist(t.Context(), db))
	after := SizeOf(db)
	if listed := db.Stats().FreePageN; listed > maxFreePages {
		t.Errorf("%d pages are still listed", listed)
	}
	if after.Bytes > before.Bytes*101/100 || after.FreeBytes < before.FreeBytes*97/100 {
		t.Errorf("parking changed %+v to %+v", before, after)
	}

	for range pages * 9 / 10 / 50 {
		appendPages(t, db, 50)
		noError(t, BalanceFreelist(db))
	}
	if refilled := SizeOf(db); refilled.Bytes > after.Bytes {
		t.Errorf("the store grew from %+v to %+v, though it had room", after, refilled)
	}
}

func TestCompactionGivesParkedPagesBack(t *testing.T) {
	dir := t.TempDir()
	db := openUnsynced(t, dir)
	scatterFreePages(t, db, 10_000)
	noError(t, ShortenFreelist(t.Context(), db))
	size := SizeOf(db)
	_, want := contents(t, db)
	noError(t, db.Close())

	_, after, err := Compact(dir, "")
	noError(t, err)
	if _, got := contents(t, mustOpen(t, dir)); got != want || after > (size.Bytes-size.FreeBytes)*11/10 {
		t.Errorf("%+v became %d bytes, and checksum %x became %x", size, after, want, got)
	}
}

func TestAStoreWithNoFreelistOpensOrIsReportedAsDamaged(t *testing.T) {
	for _, isDamaged := range []bool{false, true} {
		dir := filled(t, 5000)
		noError(t, Edit(Path(dir), func(db *DB) error {
			db.NoFreelistSync = true // An older build did this.
			return db.Update(func(*Tx) error { return nil })
		}))
		data, err := os.ReadFile(Path(dir))
		noError(t, err)
		for page := range slices.Chunk(data, os.Getpagesize()) {
			if isDamaged && bytes.Contains(page, []byte("record 002500")) {
				clear(page)
			}
		}
		noError(t, os.WriteFile(Path(dir), data, 0o600))
		if isDamaged {
			wantRefusal(t, dir, "damaged")
			continue
		}
		if free := SizeOf(mustOpen(t, dir)).FreeBytes; free == 0 {
			t.Error("the free pages were not found again")
		}
	}
}

// BenchmarkCommitWithFreePages times a small commit for each way of dealing with many free pages.
func BenchmarkCommitWithFreePages(b *testing.B) {
	for _, pages := range []int{0, 100_000} {
		db, err := Open(b.TempDir())
		noError(b, err)
		scatterFreePages(b, db, pages)
		commit := func(b *testing.B) {
			before := db.Stats().TxStats.PageAlloc
			for b.Loop() {
				noError(b, db.Update(func(tx *Tx) error { return numbers.Put(tx, "one", "record") }))
			}
			b.ReportMetric(float64(db.Stats().TxStats.PageAlloc-before)/float64(b.N), "written-B/op")
		}
		db.NoFreelistSync = true
		b.Run(fmt.Sprint(pages, " unlisted"), commit)
		db.NoFreelistSync = false
		b.Run(fmt.Sprint(pages, " listed"), commit)
		noError(b, ShortenFreelist(b.Context(), db))
		b.Run(fmt.Sprint(pages, " parked"), commit)
		noError(b, db.Close())
	}
}

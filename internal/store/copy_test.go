package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

var blobBucket = []byte("blobs")

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openUnsynced opens a store whose commits do not wait for the disk.
func openUnsynced(t *testing.T, dir string) *DB {
	db := mustOpen(t, dir)
	db.NoSync = true
	return db
}

// churn puts and deletes random blobs, of which some are longer than a page.
func churn(t *testing.T, db *DB, random *rand.Rand, changes int) {
	noError(t, db.Update(func(tx *Tx) error {
		blobs, err := tx.CreateBucketIfNotExists(blobBucket)
		for range changes {
			key := fmt.Appendf(nil, "%05d", random.IntN(20_000))
			if random.IntN(3) == 0 {
				err = errors.Join(err, blobs.Delete(key))
				continue
			}
			value := fmt.Appendf(nil, "%*d", 1<<random.IntN(14), random.Int64())
			err = errors.Join(err, blobs.Put(key, value))
		}
		return err
	}))
}

// contents returns a store's last transaction, and a checksum of its blobs.
func contents(t *testing.T, db *DB) (transaction int, checksum uint32) {
	sum := crc32.NewIEEE()
	noError(t, db.View(func(tx *Tx) error {
		transaction = tx.ID()
		return tx.Bucket(blobBucket).ForEach(func(key, value []byte) error {
			sum.Write(key)
			sum.Write(value)
			return nil
		})
	}))
	return transaction, sum.Sum32()
}

// A hookedFile calls beforeWrite before each write.
type hookedFile struct {
	*os.File
	beforeWrite func()
}

func (f hookedFile) WriteAt(data []byte, offset int64) (int, error) {
	f.beforeWrite()
	return f.File.WriteAt(data, offset)
}

// copyOf copies db, has bbolt account for every page of the copy, and opens it.
func copyOf(t *testing.T, db *DB, beforeWrite func()) *DB {
	dir := t.TempDir()
	file, err := os.Create(Path(dir))
	noError(t, err)
	defer file.Close()
	noError(t, Copy(t.Context(), hookedFile{file, beforeWrite}, db))
	copied, err := Read(dir)
	noError(t, err)
	t.Cleanup(func() { _ = copied.Close() })
	noError(t, copied.View(func(tx *Tx) (err error) {
		for fault := range tx.Check() {
			err = errors.Join(err, fault)
		}
		return err
	}))
	return copied
}

func TestACopyIsTheStoreAsOneCommitLeftIt(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		db := openUnsynced(t, t.TempDir())
		churn(t, db, random, 15_000)
		checksums := map[int]uint32{}
		note := func() {
			transaction, checksum := contents(t, db)
			checksums[transaction] = checksum
		}
		note()
		first, _ := contents(t, db)
		bursts := 0
		copied := copyOf(t, db, func() {
			bursts++
			if bursts > 12 {
				return
			}
			// The pauses let the copy move on, so that later commits overwrite pages which it has already taken.
			for range 3 {
				churn(t, db, random, 1+random.IntN(400))
				note()
				time.Sleep(time.Duration(random.Int64N(int64(2 * snapshotLifetime))))
			}
		})
		transaction, checksum := contents(t, copied)
		if transaction == first || checksum != checksums[transaction] {
			t.Errorf("seed %d: the copy is of transaction %d, which followed %d, and has checksum %x, not %x", seed, transaction, first, checksum, checksums[transaction])
		}
	}
}

func TestACopyThatStallsKeepsNoPagesFromCommits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	db := openUnsynced(t, t.TempDir())
	churn(t, db, random, 15_000)
	stalled := false
	copyOf(t, db, func() {
		if stalled {
			return
		}
		stalled = true
		churn(t, db, random, 3000)
		freed := db.Stats().PendingPageN
		for deadline := time.Now().Add(time.Minute); db.Stats().PendingPageN > freed/10; time.Sleep(time.Millisecond) {
			churn(t, db, random, 1)
			if time.Now().After(deadline) {
				t.Fatalf("%d of %d freed pages still cannot be reused", db.Stats().PendingPageN, freed)
			}
		}
	})
}

func TestACopyReadsAFreelistOfAnyLength(t *testing.T) {
	dir := t.TempDir()
	opened, err := bolt.Open(Path(dir), 0o600, &bolt.Options{PageSize: 1024, NoSync: true})
	noError(t, err)
	db := wrap(opened)
	defer db.Close()
	noError(t, db.Update(func(tx *Tx) error {
		meta, err := tx.CreateBucket(metaBucket)
		noError(t, err)
		return errors.Join(meta.Put(formatKey, []byte("1")), meta.Put([]byte("large"), make([]byte, 1024*longFreelist)))
	}))
	noError(t, db.Update(func(tx *Tx) error { return tx.Bucket(metaBucket).Delete([]byte("large")) }))
	churn(t, db, rand.New(rand.NewPCG(1, 1)), 10)
	_, want := contents(t, db)
	if _, got := contents(t, copyOf(t, db, func() {})); got != want {
		t.Errorf("the copy has checksum %x, not %x", got, want)
	}
}

func TestACopyGivesWayToACommitThatMustEnlargeTheMemoryMap(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	dir := t.TempDir()
	noError(t, mustOpen(t, dir).Close())
	opened, err := bolt.Open(Path(dir), 0o600, &bolt.Options{NoSync: true}) // Its map is no longer than it has to be.
	noError(t, err)
	db := wrap(opened)
	defer db.Close()
	churn(t, db, random, 8000)
	grown := false
	copied := copyOf(t, db, func() {
		if !grown {
			grown = true
			noError(t, db.Update(func(tx *Tx) error { return tx.Bucket(blobBucket).Put([]byte("large"), make([]byte, 2*tx.Size())) }))
		}
	})
	transaction, got := contents(t, copied)
	latest, want := contents(t, db)
	if transaction == latest && got != want || transaction < latest-1 {
		t.Errorf("the copy is of transaction %d of %d, and has checksum %x, not %x", transaction, latest, got, want)
	}
}

func TestACopyEndsWithItsContextAndLeavesNoTransaction(t *testing.T) {
	db := openUnsynced(t, t.TempDir())
	churn(t, db, rand.New(rand.NewPCG(1, 1)), 15_000)
	file, err := os.Create(Path(t.TempDir()))
	noError(t, err)
	defer file.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = Copy(ctx, hookedFile{file, cancel}, db)
	if !errors.Is(err, context.Canceled) || db.Stats().OpenTxN != 0 {
		t.Errorf("got %v, with %d transactions open", err, db.Stats().OpenTxN)
	}
}

package store

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// snapshotLifetime is how long a copy keeps one read transaction open. Commits
	// cannot reuse the pages that they free in that time, so it bounds the store's growth.
	snapshotLifetime = 20 * time.Millisecond
	// pagesPerBatch is how many pages a copy reads at once in its first pass over the store.
	pagesPerBatch = 1024
	// beginTimeout is how long a new snapshot may wait while the old one is open.
	beginTimeout = 5 * time.Second
)

// A Destination takes a copy of the store. It starts out empty. An *os.File is one.
type Destination interface {
	WriteAt(data []byte, offset int64) (int, error)
	Truncate(size int64) error
}

// Copy writes to dst the store as it was after one commit, shortly before Copy returns.
// Commits go on meanwhile, and however slow dst is, no transaction stays open for long.
//
// Copy moves from one snapshot to the next, and opens each before it closes the last.
// bbolt never overwrites a page that an open snapshot uses. So a page that has been
// copied stays as it is until some snapshot lists it as free, and then it is marked to be
// copied again. The copy is done when it has every page that the current snapshot uses.
func Copy(ctx context.Context, dst Destination, db *DB) error {
	return db.use(func() error { return copyPages(ctx, dst, db) })
}

// CopyTo is Copy to a new file.
func CopyTo(ctx context.Context, db *DB, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(Copy(ctx, file, db), file.Close())
}

func copyPages(ctx context.Context, dst Destination, db *DB) error {
	source, err := os.Open(db.Path())
	if err != nil {
		return err
	}
	defer source.Close()
	c := &copier{db: db, source: source, batchSize: pagesPerBatch}
	if err := c.start(); err != nil {
		return err
	}
	defer c.closeSnapshot()

	ctx, stop := context.WithCancelCause(ctx)
	var following sync.WaitGroup
	following.Go(func() { stop(c.follow(ctx)) })
	defer following.Wait()
	defer stop(nil)

	for ctx.Err() == nil {
		b, err := c.readBatch()
		if err != nil {
			return err
		}
		if err := b.writeTo(dst); err != nil {
			return err
		}
		if b.isLast {
			return dst.Truncate(b.storeSize)
		}
	}
	return context.Cause(ctx)
}

// A copier knows which pages a copy still lacks.
type copier struct {
	db       *DB
	source   *os.File
	pageSize int

	mu      sync.Mutex
	current *snapshot // current is nil once failure is set.
	failure error
	copied  []bool // copied has an entry for each page of the current snapshot.
	cursor  int    // cursor is the page at which the next batch starts to look.
	// batchSize doubles with each pass, so that a copy to a slow disk still catches up with the commits.
	batchSize int
	buffer    []byte // buffer holds the data of the latest batch.
}

// start opens the first snapshot.
func (c *copier) start() error {
	tx, err := c.db.Begin(false)
	if err != nil {
		return err
	}
	c.pageSize = c.db.Info().PageSize
	return c.adopt(tx)
}

// follow keeps the snapshot recent until ctx ends.
func (c *copier) follow(ctx context.Context) error {
	ticker := time.NewTicker(snapshotLifetime)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := c.advance(); err != nil {
				return err
			}
		}
	}
}

// advance replaces the snapshot with one of the latest commit.
func (c *copier) advance() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	tx, err := c.beginNext()
	if err == nil {
		err = c.adopt(tx)
	}
	if err != nil {
		c.closeSnapshot()
		c.failure = err
	}
	return err
}

// beginNext opens a transaction while the current one is open. That would wait for
// ever if bbolt were waiting for the current one, as it does to close the store or to
// enlarge its memory map. So after a while it gives way, and the copy starts again.
func (c *copier) beginNext() (tx *Tx, err error) {
	begun := make(chan struct{})
	go func() {
		defer close(begun)
		tx, err = c.db.Begin(false)
	}()
	select {
	case <-begun:
	case <-time.After(beginTimeout):
		c.closeSnapshot()
		clear(c.copied)
		<-begun
	}
	return tx, err
}

// adopt makes tx the current snapshot, or closes it.
func (c *copier) adopt(tx *Tx) error {
	if c.current != nil && c.current.tx.ID() == tx.ID() {
		return tx.Rollback()
	}
	next, err := newSnapshot(tx, c.source, c.pageSize)
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	c.copied = append(c.copied, make([]bool, next.pages-len(c.copied))...) // A store never shrinks.
	for _, page := range next.free {
		c.copied[page] = false
	}
	c.closeSnapshot()
	c.current = next
	return nil
}

func (c *copier) closeSnapshot() {
	if c.current != nil {
		_ = c.current.tx.Rollback() // It fails only for a transaction that is closed.
		c.current = nil
	}
}

// A batch is a part of the store, ready to be written to the copy.
type batch struct {
	extents   []extent
	isLast    bool  // isLast is true if the batch completes the copy.
	storeSize int64 // storeSize is the copy's length, if isLast.
}

// An extent is a run of neighbouring pages.
type extent struct {
	offset int64
	data   []byte
}

// readBatch reads some of the pages that the copy lacks. The batch is valid until the next call.
func (c *copier) readBatch() (batch, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return batch{}, c.failure
	}
	var b batch
	pages, isAll := c.takeMissing()
	if isAll {
		b = batch{extents: []extent{{data: c.current.meta}}, isLast: true, storeSize: c.current.tx.Size()}
	}
	c.buffer = slices.Grow(c.buffer, len(pages)*c.pageSize)
	buffer := c.buffer[:len(pages)*c.pageSize]
	for len(pages) > 0 {
		run := 1
		for run < len(pages) && pages[run] == pages[0]+run {
			run++
		}
		e := extent{offset: int64(pages[0]) * int64(c.pageSize), data: buffer[:run*c.pageSize]}
		if _, err := c.source.ReadAt(e.data, e.offset); err != nil {
			return batch{}, err
		}
		b.extents = append(b.extents, e)
		pages = pages[run:]
		buffer = buffer[len(e.data):]
	}
	return b, nil
}

// takeMissing returns a batch of the pages that the snapshot uses and the copy
// lacks, and marks them as copied. isAll is true if there are no others.
func (c *copier) takeMissing() (pages []int, isAll bool) {
	for range len(c.copied) {
		if c.cursor == len(c.copied) {
			c.cursor = 0
			c.batchSize *= 2
		}
		page := c.cursor
		c.cursor++
		if page < metaPages || c.copied[page] || !c.current.uses(page) {
			continue
		}
		c.copied[page] = true
		pages = append(pages, page)
		if len(pages) == c.batchSize {
			return pages, false
		}
	}
	return pages, true
}

func (b batch) writeTo(dst Destination) error {
	for _, e := range b.extents {
		if _, err := dst.WriteAt(e.data, e.offset); err != nil {
			return err
		}
	}
	return nil
}

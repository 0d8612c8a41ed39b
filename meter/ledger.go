package meter

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"launchpad/internal/store"
)

var (
	rowBucket    = []byte("rows")
	flightBucket = []byte("in_flight")
	rollupBucket = []byte("rollups")

	errClosed = errors.New("the ledger is closed")
)

const (
	// refusalsListed is how many of one client's refusals get a row each
	// minute. The rest are only counted, so that a flood cannot fill the disk.
	refusalsListed = 30
	retryInterval  = time.Second
)

// Ledger is the durable record of requests. One writer commits whatever rows
// are waiting, with their rollups, in one transaction and on no timer.
type Ledger struct {
	db      *store.DB
	log     *slog.Logger
	wake    chan struct{}
	stopped chan struct{}

	mu       sync.Mutex
	next     *batch // what the next transaction will write
	err      error  // why the last one failed
	closed   bool
	minute   time.Time
	refusals map[string]int // rows in that minute, by client
}

type batch struct {
	begun []*Row
	ended []ID
	rows  []*Row
	sums  sums
	done  chan struct{}
	err   error // set before done is closed
}

func newBatch() *batch { return &batch{sums: sums{}, done: make(chan struct{})} }

// Open starts the ledger's writer.
func Open(db *store.DB, log *slog.Logger) (*Ledger, error) {
	err := db.Update(func(tx *store.Tx) error {
		_, rowsErr := tx.CreateBucketIfNotExists(rowBucket)
		_, rollupsErr := tx.CreateBucketIfNotExists(rollupBucket)
		_, flightErr := tx.CreateBucketIfNotExists(flightBucket)
		return errors.Join(rowsErr, rollupsErr, flightErr)
	})
	if err != nil {
		return nil, fmt.Errorf("open ledger: %w", err)
	}
	l := &Ledger{
		db: db, log: log, next: newBatch(), refusals: map[string]int{},
		wake: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	go l.write()
	return l, nil
}

// Commit returns once the row is on disk. After an error the ledger keeps the
// row and writes it when it can, so the caller must not commit it again. A
// refusal has no cost to lose: Commit does not wait for it.
func (l *Ledger) Commit(row *Row) error {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return errClosed
	}
	b := l.next
	b.sums.add(row)
	if row.Outcome != Refused || l.listsRefusalLocked(row) {
		b.rows = append(b.rows, row)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
	l.mu.Unlock()
	if row.Outcome == Refused {
		return nil
	}
	<-b.done
	return b.err
}

func (l *Ledger) listsRefusalLocked(row *Row) bool {
	if minute := row.ID.Time().Truncate(time.Minute); !minute.Equal(l.minute) {
		l.minute = minute
		clear(l.refusals)
	}
	l.refusals[row.Labels[Client]]++
	return l.err == nil && l.refusals[row.Labels[Client]] <= refusalsListed
}

// Err says why the ledger cannot be written, or is nil if it can.
func (l *Ledger) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Close writes what is waiting and stops the writer.
func (l *Ledger) Close() error {
	l.mu.Lock()
	if !l.closed {
		l.closed = true
		close(l.wake)
	}
	l.mu.Unlock()
	<-l.stopped
	return l.Err()
}

func (l *Ledger) write() {
	defer close(l.stopped)
	var retry <-chan time.Time
	for open := true; open; {
		select {
		case _, open = <-l.wake:
		case <-retry:
		}
		retry = nil
		if err := l.flush(); err != nil {
			retry = time.After(retryInterval)
		}
	}
}

// flush commits the waiting batch. If that fails, the batch's contents join the next one.
func (l *Ledger) flush() error {
	l.mu.Lock()
	b := l.next
	if len(b.sums)+len(b.begun)+len(b.ended) == 0 {
		l.mu.Unlock()
		return nil
	}
	l.next = newBatch()
	l.mu.Unlock()

	if err := l.db.Update(b.save); err != nil {
		b.err = fmt.Errorf("write ledger: %w", err)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	defer close(b.done)
	if b.err != nil {
		l.next.rows = append(l.next.rows, b.rows...)
		for key, t := range b.sums {
			addTo(l.next.sums, key, t)
		}
	}
	if b.err != nil && l.err == nil {
		l.log.Error("the ledger cannot be written; requests are refused until it can", "error", b.err)
	} else if b.err == nil && l.err != nil {
		l.log.Info("the ledger can be written again")
	}
	l.err = b.err
	return b.err
}

// Begin returns once an in_flight copy of the row is on disk. The row's tokens
// and prices are what it is settled at if the daemon dies. It counts in no sum
// until a Commit with the same ID replaces it. After an error, Abandon it.
func (l *Ledger) Begin(row *Row) error {
	begun := *row
	begun.Status = InFlight
	b, err := l.enqueue(func(b *batch) { b.begun = append(b.begun, &begun) })
	if err != nil {
		return err
	}
	<-b.done
	return b.err
}

// Abandon drops an in_flight row whose call was not billed. It does not wait for the disk.
func (l *Ledger) Abandon(id ID) {
	_, _ = l.enqueue(func(b *batch) { b.ended = append(b.ended, id) })
}

func (l *Ledger) enqueue(add func(*batch)) (*batch, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	add(l.next)
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return l.next, nil
}

func (b *batch) save(tx *store.Tx) error {
	flying := tx.Bucket(flightBucket)
	for _, row := range b.begun {
		if err := put(flying, row.ID[:], row); err != nil {
			return err
		}
	}
	for _, row := range b.rows {
		b.ended = append(b.ended, row.ID)
	}
	for _, id := range b.ended {
		if err := flying.Delete(id[:]); err != nil {
			return err
		}
	}
	rows := tx.Bucket(rowBucket)
	rows.FillPercent = 0.9 // ids arrive nearly in order
	for _, row := range b.rows {
		if err := put(rows, row.ID[:], row); err != nil {
			return err
		}
	}
	return b.sums.save(tx.Bucket(rollupBucket))
}

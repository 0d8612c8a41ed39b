package meter

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

var (
	rowBucket      = []byte("rows")
	flightBucket   = []byte("rows_in_flight")
	awaitingBucket = []byte("rows_awaiting_prices")
	rollupBucket   = []byte("rollups")
	periodBucket   = []byte("rollup_periods")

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
	zone    *time.Location
	wake    chan struct{}
	stopped chan struct{}
	observe func(*Row)
	closed  atomic.Bool // closed is set under mu.

	limitName func(tag Dimension, value string) string // See KeepLimitedTags.
	damage    atomic.Pointer[error]                    // See Damage.

	retentionDays *setting.Setting[int]

	// expiring lets one Expire run at a time, and guards expireFrom.
	expiring sync.Mutex
	// expireFrom is where Expire starts. It is zero unless older rows lie around a damaged page.
	expireFrom ID

	mu sync.Mutex
	// next is what the next transaction will write, or nil.
	next *batch
	// err is why the last transaction failed, or nil.
	err      error
	inFlight map[ID]bool
	minute   time.Time
	// refusals counts each client's refusals in the minute that starts at minute.
	refusals map[string]int
}

// Open settles the calls that the last run left in flight, but for those that it still
// runs, and starts the ledger's writer. Queries are right in any zone, and quickest in this one.
func Open(db *store.DB, log *slog.Logger, zone *time.Location, stillRunning ...ID) (*Ledger, error) {
	format, err := store.FormatOf(db)
	if err != nil {
		return nil, fmt.Errorf("open ledger: %w", err)
	}
	if format != store.Format {
		return nil, fmt.Errorf("open ledger: the store has format %d, and must first be migrated to format %d", format, store.Format)
	}
	days, err := setting.Open(db, setting.Definition[int]{Table: retentionDays}, retentionKey)
	if err != nil {
		return nil, fmt.Errorf("open ledger: %w", err)
	}
	l := &Ledger{
		db: db, log: log, zone: zone, retentionDays: days, inFlight: map[ID]bool{}, refusals: map[string]int{},
		wake: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	err = l.update(func(w *ledgerTx) error {
		for _, name := range [][]byte{rowBucket, flightBucket, awaitingBucket, rollupBucket, periodBucket} {
			if _, err := w.tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		return settleLeftovers(w, func(id ID) bool { return !slices.Contains(stillRunning, id) })
	})
	if err != nil {
		return nil, fmt.Errorf("open ledger: %w", err)
	}
	go l.write()
	return l, nil
}

// OnCommit has Commit show observe each row. Call it before the first.
func (l *Ledger) OnCommit(observe func(*Row)) { l.observe = observe }

// Commit returns once the row is on disk. It replaces a row that has the same
// ID. After an error the ledger keeps the row and writes it when it can. A
// refusal without overhead has no cost to lose: Commit does not wait for it.
func (l *Ledger) Commit(row *Row) error {
	if l.observe != nil {
		l.observe(row)
	}
	e := newEntry(row)
	e.foldable = l.foldable(row)
	b, err := l.enqueue(func(b *batch) {
		l.endCallLocked(b, e.id)
		if row.Outcome != Refused || l.listsRefusalLocked(row) {
			b.rows = append(b.rows, e)
		} else {
			b.countRefusals(refusalGroup{l.minute, e.labels, e.foldable}, e.share)
		}
	})
	if err != nil || row.Outcome == Refused && row.Overhead.IsZero() {
		return err
	}
	return b.wait()
}

func (l *Ledger) enqueue(addLocked func(*batch)) (*batch, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return nil, errClosed
	}
	addLocked(l.nextLocked())
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return l.next, nil
}

func (l *Ledger) nextLocked() *batch {
	if l.next == nil {
		l.next = &batch{done: make(chan struct{})}
	}
	return l.next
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
	if !l.closed.Swap(true) {
		// There is a last transaction, even if no row waits.
		l.nextLocked()
		close(l.wake)
	}
	l.mu.Unlock()
	<-l.stopped
	return l.Err()
}

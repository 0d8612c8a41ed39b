package meter

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"launchpad/internal/store"
)

// A batch is what one transaction writes.
type batch struct {
	begun    []record // begun holds the copies of calls in flight.
	ended    []ID     // ended lists the calls that are no longer in flight.
	rows     []*entry
	unlisted map[refusalGroup]*sums // unlisted sums the refusals that get no row.

	done chan struct{}
	err  error // err is set before done is closed.
}

// A refusalGroup is the refusals of one minute that have the same labels.
type refusalGroup struct {
	minute   time.Time
	labels   Labels
	foldable foldSet
}

// maxRefusalGroups bounds the memory of a batch that waits for a full disk. Beyond it, labels are folded at once.
const maxRefusalGroups = 1000

// countRefusals adds to the refusals that get no row.
func (b *batch) countRefusals(group refusalGroup, s *sums) {
	group.labels[Conversation] = "" // No rollup has it.
	if b.unlisted == nil {
		b.unlisted = map[refusalGroup]*sums{}
	}
	if b.unlisted[group] == nil && len(b.unlisted) >= maxRefusalGroups {
		group = refusalGroup{minute: group.minute, labels: group.labels.fold(group.foldable)}
	}
	if b.unlisted[group] == nil {
		b.unlisted[group] = &sums{}
	}
	b.unlisted[group].add(s)
}

func (b *batch) wait() error {
	<-b.done
	return b.err
}

func (b *batch) save(w *ledgerTx) error {
	if err := b.saveFlights(w.tx); err != nil {
		return err
	}
	for _, e := range b.rows {
		if err := w.put(e); err != nil {
			return err
		}
	}
	for group, s := range b.unlisted {
		folded, err := w.chooseFolded(group.minute, group.labels, group.foldable, true)
		if err != nil {
			return err
		}
		if err := w.add(group.minute, group.labels.fold(folded), s); err != nil {
			return err
		}
	}
	return nil
}

// inherit takes over what a failed batch must still write. Its calls were never made, so it leaves those out.
func (b *batch) inherit(failed *batch) {
	b.ended = append(failed.ended, b.ended...)
	b.rows = append(failed.rows, b.rows...)
	for group, s := range failed.unlisted {
		b.countRefusals(group, s)
	}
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
		runtime.Gosched() // Requests that are about to end go first, so that their rows join this commit.
		if err := l.flush(); err != nil {
			retry = time.After(retryInterval)
		}
	}
}

// flush commits the waiting batch. If that fails, the batch's contents join the next one.
func (l *Ledger) flush() error {
	l.mu.Lock()
	b := l.next
	l.next = nil
	l.mu.Unlock()
	if b == nil {
		return nil
	}
	if err := l.update(b.save); err != nil {
		b.err = fmt.Errorf("write ledger: %w", err)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	defer close(b.done)
	if b.err != nil {
		l.nextLocked().inherit(b)
	}
	if b.err != nil && l.err == nil && !errors.Is(b.err, store.ErrHandedOver) {
		l.log.Error("the ledger cannot be written; requests are refused until it can", "error", b.err)
	} else if b.err == nil && l.err != nil {
		l.log.Info("the ledger can be written again")
	}
	l.err = b.err
	return b.err
}

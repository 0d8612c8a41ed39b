package meter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/internal/base/sheet"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/pricing"
)

const day = 24 * time.Hour

func countRows(t *testing.T, l *Ledger, f Filter) (count int) {
	t.Helper()
	for _, err := range l.Rows(f) {
		if err != nil {
			t.Fatal(err)
		}
		count++
	}
	return count
}

func rowAt(at time.Time) *Row {
	row := &Row{ID: NewID(at), Outcome: Answered, Labels: Labels{Client: "ci", Model: "coder"}}
	row.Price(pricing.Tokens{Fresh: 1}, Computed)
	return row
}

func TestAClockFarAheadDeletesNoRow(t *testing.T) {
	db := storetest.New(t)
	l := open(t, db)
	start := func(now time.Time) *store.ClockTracker {
		clock, err := store.OpenClock(db, l.log, now)
		if err != nil {
			t.Fatal(err)
		}
		return clock
	}
	wantRows := func(when string, now time.Time, want int) {
		t.Helper()
		if err := l.Expire(t.Context(), now); err != nil {
			t.Fatal(err)
		}
		if got := countRows(t, l, Filter{}); got != want {
			t.Fatalf("%s there are %d rows, want %d", when, got, want)
		}
	}
	commitAll(t, l, []*Row{rowAt(epoch.Add(-91 * day)), rowAt(epoch.Add(-80 * day)), rowAt(epoch)})
	start(epoch)
	wantRows("with the right time", epoch, 2)

	nextYear := epoch.AddDate(1, 0, 0)
	commitAll(t, l, []*Row{rowAt(nextYear)})
	for range 3 {
		start(nextYear).Advance(time.Hour, nextYear.Add(time.Hour))
		wantRows("after a start a year ahead", nextYear, 3)
	}

	now := epoch.Add(4 * time.Hour)
	clock := start(now)
	commitAll(t, l, []*Row{rowAt(now)})
	wantRows("once the clock is put right", now, 4)
	today, _ := l.Totals(Filter{From: epoch, To: epoch.Add(day)})
	if jump, _ := l.ClockAhead(now); jump != nil || today.Requests != 2 {
		t.Errorf("the clock is ahead by %v, and today has %d requests", jump, today.Requests)
	}
	clock.Advance(11*day, now.Add(11*day))
	wantRows("eleven days on", now.Add(11*day), 3)

	monthsLater := now.AddDate(0, 6, 0)
	clock = start(monthsLater)
	wantRows("after months switched off", monthsLater, 3)
	clock.Advance(7*day, monthsLater.Add(7*day))
	wantRows("a week after that", monthsLater.Add(7*day), 1)
}

// damagedLedger has a row for each minute of ten days. Every page that holds the row of one minute is overwritten.
func damagedLedger(t *testing.T, minute int, overwrite func(page []byte)) (*Ledger, *bytes.Buffer) {
	dir := t.TempDir()
	db, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	db.NoSync = true
	l := open(t, db)
	rows := make([]*Row, 10*24*60)
	for i := range rows {
		rows[i] = rowAt(epoch.Add(time.Duration(i) * time.Minute))
		rows[i].Unpriced = true
		rows[i].Status = Pending
		rows[i].Reason = fmt.Sprintf("<minute %d>", i)
	}
	commitAll(t, l, rows)
	if err := errors.Join(l.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}

	data, _ := os.ReadFile(store.Path(dir))
	for page := range slices.Chunk(data, os.Getpagesize()) {
		if bytes.Contains(page, []byte(rows[minute].Reason)) {
			overwrite(page)
		}
	}
	if err := os.WriteFile(store.Path(dir), data, 0o600); err != nil {
		t.Fatal(err)
	}
	db, err = store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	db.NoSync = true
	t.Cleanup(func() { _ = db.Close() })
	var log bytes.Buffer
	l, err = Open(db, slog.New(slog.NewTextHandler(&log, nil)), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l, &log
}

var overwrites = map[string]func(page []byte){
	"zeroed":          func(page []byte) { clear(page) },
	"overwritten":     func(page []byte) { copy(page, bytes.Repeat([]byte{0xAB}, len(page))) },
	"past its header": func(page []byte) { copy(page[16:], bytes.Repeat([]byte{0x3B}, len(page))) },
}

func TestExpiryGoesOnPastADamagedPage(t *testing.T) {
	for name, overwrite := range overwrites {
		for _, minute := range []int{0, 2000} {
			t.Run(fmt.Sprint(name, " at minute ", minute), func(t *testing.T) {
				l, log := damagedLedger(t, minute, overwrite)
				now := epoch.Add((DefaultRetention + 8) * day)
				if err := l.Expire(t.Context(), now); err != nil {
					t.Fatal(err)
				}
				if !errors.Is(l.Damage(), store.ErrDamaged) || strings.Count(log.String(), "the store is damaged") != 1 {
					t.Errorf("the damage is %v, and the log has %s", l.Damage(), log)
				}
				commitAll(t, l, []*Row{rowAt(now)})
				if left := countRows(t, l, Filter{From: epoch.Add(3 * day)}); left != 2*24*60+1 {
					t.Errorf("%d rows are left, want those of the last two days and the new one", left)
				}
			})
		}
	}
}

func TestReadersReportADamagedPage(t *testing.T) {
	for name, overwrite := range overwrites {
		t.Run(name, func(t *testing.T) {
			l, _ := damagedLedger(t, 2000, overwrite)
			if l.Damage() != nil {
				t.Fatal("the damage was met before anything was read")
			}
			damaged := firstID(epoch.Add(2000 * time.Minute))
			_, reportErr := l.Report(Query{By: []Dimension{Client, Application}})
			_, receiptErr := l.Receipt(damaged)
			for what, err := range map[string]error{
				"a report from rows": reportErr,
				"a receipt":          receiptErr,
				"an export":          l.Export(sheet.NewWriter(io.Discard, sheet.CSV), Filter{}, ""),
				"a void":             l.Void(damaged, "ada", "a test", epoch, noAudit),
				"Damage":             l.Damage(),
			} {
				if !errors.Is(err, store.ErrDamaged) {
					t.Errorf("%s: %v", what, err)
				}
			}

			rates, _ := pricing.TypedRates{Input: "1", Output: "1"}.Parse()
			priced, err := l.Reconcile(t.Context(), func(string) pricing.Price { return pricing.Price{Rates: rates, Source: pricing.SourceOverride} })
			if err != nil || priced < 10*24*60-200 {
				t.Errorf("%d rows were priced: %v", priced, err)
			}
			commitAll(t, l, []*Row{rowAt(epoch.Add(10 * day))})
			if sum, err := l.Totals(Filter{}); err != nil || l.Err() != nil || sum.Requests != 10*24*60+1 {
				t.Errorf("the rollups have %d requests: %v, %v", sum.Requests, err, l.Err())
			}
		})
	}
}

func TestTheWriterReportsADamagedPage(t *testing.T) {
	l, _ := damagedLedger(t, 2000, overwrites["zeroed"])
	err := l.Commit(rowAt(epoch.Add(2000 * time.Minute)))
	if !errors.Is(err, store.ErrDamaged) || !errors.Is(l.Err(), store.ErrDamaged) || l.Damage() == nil {
		t.Errorf("Commit says %v, Err says %v and Damage says %v", err, l.Err(), l.Damage())
	}
}

// A disk loses sectors, which are smaller than pages. What is left of such a page can still be read, but some of its keys are wrong.
func TestExpiryGoesOnPastADamagedSector(t *testing.T) {
	const sector = 512
	for _, fill := range []byte{0, 0xAB} {
		for _, at := range []int{sector, 4 * sector} {
			t.Run(fmt.Sprint(fill, " at byte ", at), func(t *testing.T) {
				l, _ := damagedLedger(t, 2000, func(page []byte) { copy(page[at:], bytes.Repeat([]byte{fill}, sector)) })
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				if err := errors.Join(l.Expire(ctx, epoch.Add((DefaultRetention+8)*day)), ctx.Err()); err != nil {
					t.Fatal(err)
				}
				if !errors.Is(l.Damage(), store.ErrDamaged) {
					t.Errorf("the damage is %v", l.Damage())
				}
				// A deletion can join what is left of the damaged page to the oldest rows that are kept, so no read starts there.
				if left := countRows(t, l, Filter{From: epoch.Add(8*day + 2*time.Hour)}); left != 46*60 {
					t.Errorf("%d rows are left of the last 46 hours", left)
				}
				kept, err := l.Retention()
				if err != nil || kept.ExpiredBefore.Before(epoch.Add(8*day-time.Minute)) {
					t.Errorf("rows have expired up to %v: %v", kept.ExpiredBefore, err)
				}
			})
		}
	}
}

package backup

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/meter"
	"launchpad/meter/metertest"
	"launchpad/pricing"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openLedger(t *testing.T, dir string) (*store.DB, *meter.Ledger) {
	db := must(store.Open(dir))
	db.NoSync = true
	ledger := must(meter.Open(db, slog.New(slog.DiscardHandler), time.UTC))
	t.Cleanup(func() {
		check(ledger.Close())
		check(db.Close())
	})
	return db, ledger
}

// filledLedger has rows for each of the last 30 days.
func filledLedger(t *testing.T, rows int) (*store.DB, *meter.Ledger) {
	dir := t.TempDir()
	metertest.Fill(t, dir, metertest.Shape{Rows: rows, Days: 30, Clients: metertest.Names(5), Zone: time.UTC})
	return openLedger(t, dir)
}

// unpricedRow is a request of the client "live" that waits for the price of the model "new".
func unpricedRow(random *rand.Rand) *meter.Row {
	row := &meter.Row{ID: meter.NewID(time.Now()), Labels: meter.Labels{meter.Client: "live", meter.Model: "new"}, Outcome: meter.Answered}
	row.Bill(pricing.Price{}, pricing.Tokens{Fresh: random.Int64N(9000), Output: random.Int64N(2000)}, meter.Computed)
	return row
}

func TestABackupAgreesWithItselfUnderCommitsRetentionAndRepricing(t *testing.T) {
	db, ledger := filledLedger(t, 60_000)
	price := must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{})))).Price(metertest.Sonnet)
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	keepDoing := func(pause time.Duration, work func()) {
		workers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				work()
			}
		})
	}
	var committed, repriced atomic.Int64
	random := rand.New(rand.NewPCG(1, 1))
	keepDoing(time.Millisecond, func() {
		check(ledger.Commit(unpricedRow(random)))
		committed.Add(1)
	})
	keepDoing(15*time.Millisecond, func() {
		repriced.Add(int64(must(ledger.Reconcile(ctx, func(string) pricing.Price { return price }))))
	})
	days := 30
	keepDoing(100*time.Millisecond, func() {
		days = max(days-1, 10)
		check(keepDays(db, ledger, days))
		check(ledger.Expire(ctx, time.Now()))
	})

	manager := NewManager(db, Settings{Dir: t.TempDir(), Keep: 1})
	for round := 0; round < 4 || repriced.Load() == 0; round++ {
		atLeast := committed.Load()
		made := must(manager.Create(t.Context(), time.Now()))
		dir := t.TempDir()
		must(Restore(dir, time.Now(), fileOf(t, must(os.ReadFile(made.Path)))))
		_, restored := openLedger(t, dir)
		wantAgreement(t, restored, atLeast)
	}
}

// wantAgreement compares the rows of the client "live" with its rollups, and the oldest row with the retention setting.
func wantAgreement(t *testing.T, ledger *meter.Ledger, atLeast int64) {
	t.Helper()
	live := meter.Filter{Where: map[meter.Dimension]string{meter.Client: "live"}}
	var rows, summedRows int64
	var cost, summedCost decimal.Decimal
	for row, err := range ledger.Rows(live) {
		check(err)
		rows++
		cost = cost.Add(row.Cost)
	}
	check(ledger.Scan(live, nil, func(_ *meter.Labels, totals *meter.Totals) {
		summedRows += totals.Requests
		summedCost = summedCost.Add(totals.Cost)
	}))
	if rows < atLeast || rows != summedRows || !cost.Equal(summedCost) {
		t.Errorf("%d requests had ended; the rows have %d for %s, and the rollups %d for %s", atLeast, rows, cost, summedRows, summedCost)
	}
	expiredBefore := must(ledger.Retention()).ExpiredBefore
	if expiredBefore.IsZero() {
		return
	}
	for row := range ledger.Rows(meter.Filter{To: expiredBefore}) {
		t.Fatalf("row %v is older than %v, before which all rows have expired", row.ID, expiredBefore)
	}
}

func TestASlowReaderOfABackupDoesNotMakeTheStoreGrow(t *testing.T) {
	db, ledger := filledLedger(t, 5000)
	random := rand.New(rand.NewPCG(1, 1))
	before := store.SizeOf(db).Bytes
	commitWhileStalled := sync.OnceFunc(func() {
		for range 2000 {
			check(ledger.Commit(unpricedRow(random)))
		}
	})
	check(Write(t.Context(), writerFunc(func(p []byte) (int, error) {
		commitWhileStalled()
		return len(p), nil
	}), db))
	if growth := store.SizeOf(db).Bytes - before; growth > 2<<20 {
		t.Errorf("2,000 rows made the store grow by %d bytes", growth)
	}
}

// A start reads the whole store unless the last commit listed the free pages, and a commit is slow if that list is long.
func TestCommitsListFewFreePagesAfterManyRowsExpire(t *testing.T) {
	db, ledger := filledLedger(t, 250_000)
	check(keepDays(db, ledger, 1))
	check(ledger.Expire(t.Context(), time.Now()))
	check(ledger.Commit(unpricedRow(rand.New(rand.NewPCG(1, 1)))))
	free := store.SizeOf(db).FreeBytes / int64(os.Getpagesize())
	listed := db.Stats().FreePageN
	if db.NoFreelistSync || listed > 2500 || free < 4096 {
		t.Errorf("%d pages are free, the list has %d, and it is written: %t", free, listed, !db.NoFreelistSync)
	}
}

func keepDays(db *store.DB, ledger *meter.Ledger, days int) error {
	return settingtest.Apply(db, func(change *setting.Change) error { return ledger.SetRetention(change, setting.Any, days) })
}

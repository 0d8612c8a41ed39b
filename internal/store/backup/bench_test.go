package backup

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/pricing"
)

// BenchmarkBackup times a backup of a million rows, and the commits that are made meanwhile.
func BenchmarkBackup(b *testing.B) {
	dir := b.TempDir()
	db := must(store.Open(dir))
	ledger := must(meter.Open(db, slog.New(slog.DiscardHandler), time.UTC))
	rates := must(pricing.HostedDefaults(pricing.TypedRates{}))
	commit := func() time.Duration {
		began := time.Now()
		row := &meter.Row{ID: meter.NewID(began), Labels: meter.Labels{meter.Client: "ci", meter.Model: "coder"}, Outcome: meter.Answered, Rates: rates, Took: rand.N(time.Minute)}
		row.Price(pricing.Tokens{Fresh: rand.Int64N(9000), CacheRead: rand.Int64N(90_000), Output: rand.Int64N(2000)}, meter.Computed)
		check(ledger.Commit(row))
		return time.Since(began)
	}
	var writers sync.WaitGroup
	for range 2000 {
		writers.Go(func() {
			for range 500 {
				commit()
			}
		})
	}
	writers.Wait()
	commitWhile := func(name string, work func()) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			work()
		}()
		var took []time.Duration
		pace := time.Tick(5 * time.Millisecond)
		for {
			select {
			case <-pace:
				took = append(took, commit())
			case <-done:
				slices.Sort(took)
				b.Logf("commits %s: median %v, slowest %v", name, took[len(took)/2], took[len(took)-1])
				return
			}
		}
	}
	commitWhile("with no backup", func() { time.Sleep(2 * time.Second) })
	manager := NewManager(db, Settings{Dir: b.TempDir(), Keep: 1})
	var made File
	commitWhile("during a backup", func() {
		for b.Loop() {
			made = must(manager.Create(b.Context(), time.Now()))
		}
	})
	b.Logf("a store of %d MB makes a backup of %d MB", manager.StoreSize().Bytes/1e6, made.Bytes/1e6)
	check(ledger.Close())
	check(db.Close())
	began := time.Now()
	_ = must(store.Open(dir)).Close()
	b.Logf("it opens in %v", time.Since(began))
}

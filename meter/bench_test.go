package meter_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/meter/metertest"
)

// BenchmarkCommit writes to a ledger that has a day of rollups, and reports the process's CPU time for each row.
func BenchmarkCommit(b *testing.B) {
	for _, load := range []struct{ clients, atOnce, expired int }{{1, 1, 0}, {1, 32, 0}, {200, 32, 0}, {1, 1, 1_000_000}} {
		b.Run(fmt.Sprintf("%d clients, %d at once, %d rows expired", load.clients, load.atOnce, load.expired), func(b *testing.B) {
			dir, clients := b.TempDir(), metertest.Names(load.clients)
			metertest.Fill(b, dir, metertest.Shape{Rows: 10_000 + load.expired, Days: 1 + load.expired/50_000, Clients: clients, Zone: time.UTC})
			db := must(store.Open(dir))
			defer db.Close()
			l := open(b, db, time.UTC)
			defer l.Close()
			db.NoSync = true
			if err := errors.Join(l.KeepDays(1), l.Expire(b.Context(), time.Now())); err != nil {
				b.Fatal(err)
			}
			db.NoSync = false
			traffic, rows := metertest.Traffic{Random: rand.New(rand.NewPCG(1, 2)), Book: newBook(db), Clients: clients}, make([]*meter.Row, b.N)
			for i := range rows {
				rows[i] = traffic.Row(time.Now())
				if load.clients == 1 {
					rows[i].Labels = rows[0].Labels
				}
			}
			var (
				next       atomic.Int64
				committing sync.WaitGroup
			)
			b.ReportAllocs()
			b.ResetTimer()
			before := cpuTime()
			for range load.atOnce {
				committing.Go(func() {
					for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
						if err := l.Commit(rows[i-1]); err != nil {
							b.Error(err)
						}
					}
				})
			}
			committing.Wait()
			b.StopTimer()
			b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N), "cpu-µs/op")
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkPriceAndCompare(b *testing.B) {
	book := newBook(storetest.New(b))
	b.ReportAllocs()
	for b.Loop() {
		row := meter.Row{Labels: meter.Labels{meter.Model: "coder"}}
		own := meter.NamedPrice{Model: "coder", Price: book.Price("coder")}
		row.Bill(own.Price, turn, meter.Computed)
		comparison := book.Baselines().Comparison
		row.Compare(meter.NamedPrice{Model: comparison, Price: book.Price(comparison)}, own, []meter.NamedPrice{own})
	}
}

package metertest

import (
	"bytes"
	"encoding/binary"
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

// Shape describes a ledger: about so many rows, spread over the Days that end now.
type Shape struct {
	Rows, Days int
	Clients    []string
	Zone       *time.Location // with no clock change in those days, if there are more rows than Verbatim
}

// Verbatim is the most rows that are made one by one. A greater ledger repeats one day.
const Verbatim = 50_000

const day = 24 * time.Hour

// Fill writes a ledger in a state directory that no daemon has open.
func Fill(t testing.TB, stateDir string, shape Shape) {
	t.Helper()
	db := must(store.Open(stateDir))
	db.NoSync = true
	defer func() {
		check(db.Sync())
		check(db.Close())
	}()
	book := must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{}))))
	traffic := Traffic{rand.New(rand.NewPCG(1, 2)), book, shape.Clients}
	open := func() *meter.Ledger { return must(meter.Open(db, slog.Default(), shape.Zone)) }

	now := time.Now()
	today, _ := meter.Day.Period(now, shape.Zone)
	from := today.AddDate(0, 0, 1-shape.Days)
	gap := now.Sub(from) / time.Duration(shape.Rows)
	if shape.Rows > Verbatim && shape.Days > 2 {
		commit(t, open(), traffic, from, from.Add(day), gap)
		repeatDay(db, shape.Days-2)
		from = today
	}
	commit(t, open(), traffic, from, now, gap)
}

// commit writes a row at every gap, and closes the ledger.
func commit(t testing.TB, ledger *meter.Ledger, traffic Traffic, from, to time.Time, gap time.Duration) {
	var committing sync.WaitGroup
	for at, n := from, 1; at.Before(to); at, n = at.Add(gap), n+1 {
		row := traffic.Row(at)
		committing.Go(func() {
			if err := ledger.Commit(row); err != nil {
				t.Error(err)
			}
		})
		if n%4096 == 0 {
			committing.Wait()
		}
	}
	committing.Wait()
	check(ledger.Close())
}

// repeatDay copies all that the ledger holds into each of the following days.
// It knows where the stored keys and values have their times, and nothing else of the format.
func repeatDay(db *store.DB, copies int) {
	later := func(data []byte, at int, by int64) []byte {
		data = bytes.Clone(data)
		binary.BigEndian.PutUint64(data[at:], binary.BigEndian.Uint64(data[at:])+uint64(by))
		return data
	}
	for name, shift := range map[string]func(key, value []byte, by time.Duration) ([]byte, []byte){
		"rows":    func(k, v []byte, by time.Duration) ([]byte, []byte) { return later(k, 0, by.Nanoseconds()), v },
		"rollups": func(k, v []byte, by time.Duration) ([]byte, []byte) { return later(k, 1, int64(by.Seconds())), v },
		"rollup_periods": func(k, v []byte, by time.Duration) ([]byte, []byte) {
			return later(k, 1, int64(by.Seconds())), later(v, 0, int64(by.Seconds()))
		},
	} {
		var entries [][2][]byte
		check(store.View(db, func(tx *store.Tx) error {
			return tx.Bucket([]byte(name)).ForEach(func(key, value []byte) error {
				entries = append(entries, [2][]byte{bytes.Clone(key), bytes.Clone(value)})
				return nil
			})
		}))
		for n := range copies {
			for chunk := range slices.Chunk(entries, 20_000) {
				check(store.Update(db, func(tx *store.Tx) error {
					b := tx.Bucket([]byte(name))
					b.FillPercent = 0.95
					for _, entry := range chunk {
						check(b.Put(shift(entry[0], entry[1], time.Duration(n+1)*day)))
					}
					return nil
				}))
			}
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

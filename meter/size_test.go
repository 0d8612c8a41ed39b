package meter_test

import (
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/meter/metertest"
)

// BenchmarkRowSize reports the bytes of the file that each row of a day of mixed traffic takes, and its part of the rollups.
func BenchmarkRowSize(b *testing.B) {
	for b.Loop() {
		dir := b.TempDir()
		metertest.Fill(b, dir, metertest.Shape{Rows: metertest.Verbatim, Days: 2, Clients: metertest.Names(50), Zone: time.UTC})
		db := must(store.Read(dir))
		err := db.View(func(tx *store.Tx) error {
			rows := tx.Bucket([]byte("rows")).Stats()
			rollups := tx.Bucket([]byte("rollups")).Stats()
			count := float64(rows.KeyN)
			b.ReportMetric(float64(rows.LeafInuse)/count, "used-B/row")
			b.ReportMetric(float64(rows.LeafAlloc+rows.BranchAlloc)/count, "file-B/row")
			b.ReportMetric(float64(rollups.LeafAlloc+rollups.BranchAlloc)/count, "rollup-B/row")
			return nil
		})
		if err != nil {
			b.Fatal(err)
		}
		_ = db.Close()
	}
}

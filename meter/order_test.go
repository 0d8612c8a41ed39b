package meter

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
)

// Each trial overwrites one sector of one page under an open store, and then puts it back.
func TestALostSectorGivesAnErrorAndNeverALowerCount(t *testing.T) {
	db := storetest.New(t)
	db.NoSync = true
	l := open(t, db)
	rows := make([]*Row, 3000)
	for i := range rows {
		rows[i] = rowAt(epoch.Add(time.Duration(i) * 5 * time.Minute))
		rows[i].Labels[Client] = fmt.Sprint("client-", i%97)
	}
	commitAll(t, l, rows)
	file, err := os.OpenFile(db.Path(), os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	write := func(data []byte, at int) {
		if _, err := file.WriteAt(data, int64(at)); err != nil {
			t.Fatal(err)
		}
	}
	counts := map[string]func() (int, error){
		"rows": func() (count int, err error) {
			for _, err := range l.Rows(Filter{From: epoch}) {
				if err != nil {
					return 0, err
				}
				count++
			}
			return count, nil
		},
		"sums": func() (count int, err error) {
			err = l.Scan(Filter{}, []Dimension{Client}, func(*Labels, *Totals) { count++ })
			return count, err
		},
	}
	wantSums, _ := counts["sums"]()
	want := map[string]int{"rows": len(rows), "sums": wantSums}

	const sector = 512
	sound, _ := os.ReadFile(db.Path())
	r := rand.New(rand.NewPCG(1, 2))
	for trial := 0; trial < 200; {
		at := sector * r.IntN(len(sound)/sector)
		if !bytes.Contains(sound[at:at+sector], []byte("client-")) {
			continue
		}
		trial++
		write(bytes.Repeat([]byte{0xAB * byte(trial%2)}, sector), at)
		for what, count := range counts {
			if got, err := count(); got != want[what] && !errors.Is(err, store.ErrDamaged) {
				t.Errorf("with the sector at %d lost, there are %d %s of %d: %v", at, got, what, want[what], err)
			}
		}
		write(sound[at:at+sector], at)
	}
}

package meter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/repair"
	"launchpad/internal/store"
)

// repairTable counts the requests that had each kind of repair. It is keyed by
// a date, a slash and a model's name. Like the rollups, it outlives the rows.
const repairTable store.Table[map[repair.Kind]int64] = "repairs_by_day"

// Repair is one thing that was mended in a request or in its answer.
type Repair struct {
	Kind        repair.Kind `json:"kind"`
	Description string      `json:"description"`
}

// RepairCount is how many of a model's requests had one kind of repair.
type RepairCount struct {
	Model string `json:"model"`
	Repair
	Requests int64 `json:"requests"`
}

func describeRepair(kind repair.Kind) Repair { return Repair{kind, kind.Description()} }

// CountedRepairs returns the row's repairs, unless the model never had the request.
func (r *Row) CountedRepairs() repair.List {
	if r.Outcome == Refused || r.Cache != "" {
		return nil
	}
	return r.Repairs
}

func (c *coder) repairs(list *repair.List) {
	kinds := []repair.Kind(*list)
	each(c, &kinds, func(kind *repair.Kind) { text(c, kind) })
	if c.reading && len(kinds) > 0 {
		*list = kinds
	}
}

// countRepairs adds a new row's repairs to its day's counts.
func (w *ledgerTx) countRepairs(at time.Time, model string, repairs repair.List) error {
	if len(repairs) == 0 || model == "" {
		return nil
	}
	key := at.In(w.zone).Format(time.DateOnly) + "/" + model
	counts, _, err := repairTable.Get(w.tx, key)
	if err != nil {
		return err
	}
	if counts == nil {
		counts = map[repair.Kind]int64{}
	}
	for _, kind := range repairs {
		counts[kind]++
	}
	return repairTable.Put(w.tx, key, counts)
}

// Repairs counts the repairs from the day that holds since. They are in the order of their models, commonest first.
func (l *Ledger) Repairs(since time.Time) ([]RepairCount, error) {
	sums := map[RepairCount]int64{}
	err := l.view(func(tx *store.Tx) error { return sumRepairs(tx, since.In(l.zone).Format(time.DateOnly), sums) })
	counts := make([]RepairCount, 0, len(sums))
	for count, requests := range sums {
		count.Requests = requests
		counts = append(counts, count)
	}
	slices.SortFunc(counts, func(a, b RepairCount) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Kind, b.Kind))
	})
	return counts, err
}

func sumRepairs(tx *store.Tx, firstDate string, sums map[RepairCount]int64) error {
	bucket := tx.Bucket([]byte(repairTable))
	if bucket == nil {
		return nil
	}
	cursor := bucket.Cursor()
	for key, _ := cursor.Seek([]byte(firstDate)); key != nil; key, _ = cursor.Next() {
		counts, _, err := repairTable.Get(tx, string(key))
		if err != nil {
			return err
		}
		_, model, _ := strings.Cut(string(key), "/")
		for kind, requests := range counts {
			sums[RepairCount{Model: model, Repair: describeRepair(kind)}] += requests
		}
	}
	return nil
}

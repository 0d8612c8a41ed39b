package meter

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
	bolt "go.etcd.io/bbolt"
)

// A grain is the length of a rollup's period. Periods are in UTC, so stored
// sums stay right when the configured zone changes; a local day is covered by hours.
type grain byte

const (
	hourly grain = 'h'
	daily  grain = 'd'
)

func (g grain) length() time.Duration {
	if g == daily {
		return 24 * time.Hour
	}
	return time.Hour
}

// A rollup is a set of dimensions that rows are summed by, named by its index
// in rollups. The list is part of the store's format.
type rollup byte

// rollups runs from the fewest sums to the most, so the first that covers a query is the quickest.
var rollups = [][]Dimension{
	{PromptSize, Model, Provider, Place, Traffic},
	{Environment, Model, Provider, Place, Traffic},
	{Application, Model, Provider, Place, Traffic},
	{Client, Team, Key, User, Agent, Model, Provider, Place, Traffic},
	{EndUser, Model, Provider, Place, Traffic},
}

// covering returns a rollup that has all the dimensions.
func covering(needed []Dimension) (r rollup, ok bool) {
	i := slices.IndexFunc(rollups, func(has []Dimension) bool {
		return !slices.ContainsFunc(needed, func(d Dimension) bool { return !slices.Contains(has, d) })
	})
	return rollup(i), i >= 0
}

// prefixSize is the length of a key's grain, period and rollup. Keys sort in
// that order, so all that one commit changes lies on a few pages.
const prefixSize = 1 + 8 + 1

func (r rollup) appendPrefix(dst []byte, g grain, period time.Time) []byte {
	return append(binary.BigEndian.AppendUint64(append(dst, byte(g)), uint64(period.Unix())), byte(r))
}

func periodOf(key []byte) time.Time { return time.Unix(int64(binary.BigEndian.Uint64(key[1:])), 0) }

func (r rollup) appendLabels(dst []byte, labels *Labels) []byte {
	for _, d := range rollups[r] {
		dst = append(binary.AppendUvarint(dst, uint64(len(labels[d]))), labels[d]...)
	}
	return dst
}

// readLabels is the inverse of appendLabels. Neighbouring keys share most
// values, so it keeps the strings that have not changed.
func (r rollup) readLabels(src []byte, labels *Labels) {
	for _, d := range rollups[r] {
		size, n := binary.Uvarint(src)
		value := src[n : n+int(size)]
		if labels[d] != string(value) {
			labels[d] = string(value)
		}
		src = src[n+int(size):]
	}
}

// sums are additions to the rollups, gathered so that a commit touches each stored sum once.
type sums map[hourOfLabels]*Totals

type hourOfLabels struct {
	hour   int64
	labels Labels
}

func (s sums) add(row *Row) {
	addTo(s, hourOfLabels{row.ID.Time().Truncate(time.Hour).Unix(), row.Labels}, new(row.Totals()))
}

func addTo[K comparable](sums map[K]*Totals, key K, t *Totals) {
	if sum := sums[key]; sum != nil {
		sum.Add(t)
	} else {
		sums[key] = new(*t)
	}
}

func (s sums) save(b *bolt.Bucket) error {
	byKey := make(map[string]*Totals, 2*len(rollups))
	var key []byte
	for of, t := range s {
		for _, g := range []grain{hourly, daily} {
			period := time.Unix(of.hour, 0).Truncate(g.length())
			for r := range rollup(len(rollups)) {
				key = r.appendLabels(r.appendPrefix(key[:0], g, period), &of.labels)
				addTo(byKey, string(key), t)
			}
		}
	}
	for key, sum := range byKey {
		if data := b.Get([]byte(key)); data != nil {
			var stored Totals
			if err := cbor.Unmarshal(data, &stored); err != nil {
				return err
			}
			sum.Add(&stored)
		}
		if err := put(b, []byte(key), sum); err != nil {
			return err
		}
	}
	return nil
}

func put(b *bolt.Bucket, key []byte, value any) error {
	data, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, data)
}

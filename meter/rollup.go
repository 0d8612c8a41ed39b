package meter

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"launchpad/internal/store"
)

// A rollup is a set of dimensions that rows are summed by, named by its index
// in rollups. The list is part of the store's format.
type rollup byte

// rollups runs from the fewest sums to the most, so the first that covers a query is the quickest.
var rollups = [...][]Dimension{
	{PromptSize, Model, Provider, Place, Traffic},
	{Environment, Model, Provider, Place, Traffic},
	{Application, Model, Provider, Place, Traffic},
	{Client, Team, Key, User, Agent, Model, Provider, Place, Traffic},
	{EndUser, Model, Provider, Place, Traffic},
}

// covering returns a rollup that has all the dimensions.
func covering(needed []Dimension) (r rollup, ok bool) {
	i := slices.IndexFunc(rollups[:], func(has []Dimension) bool {
		return !slices.ContainsFunc(needed, func(d Dimension) bool { return !slices.Contains(has, d) })
	})
	return rollup(i), i >= 0
}

// prefixSize is the length of a key's grain, period and rollup, which the labels
// follow. Keys sort in that order, so all that one commit changes lies on a few pages.
const prefixSize = 1 + 8 + 1

func (r rollup) appendPrefix(dst []byte, p period) []byte {
	return append(appendTime(append(dst, byte(p.grain)), p.from), byte(r))
}

// read calls visit with a period's sums that match, until it returns false.
func (r rollup) read(tx *store.Tx, p period, m matcher, visit func(*storedLabels, *sums) bool) error {
	var (
		labels storedLabels
		s      sums
	)
	prefix := r.appendPrefix(nil, p)
	if i := slices.IndexFunc(m, func(c condition) bool { return c.on == rollups[r][0] }); i >= 0 {
		prefix = appendText(prefix, m[i].value)
	}
	c := tx.Bucket(rollupBucket).Cursor()
	for key, data := c.Seek(prefix); bytes.HasPrefix(key, prefix); key, data = c.Next() {
		if labels.cut(key[prefixSize:], rollups[r]); !m.matches(&labels) {
			continue
		}
		if _, err := s.cut(data); err != nil {
			return fmt.Errorf("rollup of %s: %w", p.from, err)
		}
		if !visit(&labels, &s) {
			break
		}
	}
	return nil
}

// A posting gathers a transaction's additions to the rollups, so that it touches each stored sum once.
type posting struct {
	tx      *store.Tx
	zone    *time.Location
	current [len(grains)]period
	byKey   map[string]*sums
	key     []byte
}

func (p *posting) add(at time.Time, labels *Labels, s *sums) (err error) {
	for i, g := range grains {
		if !p.current[i].holds(at) {
			if p.current[i], err = periodAt(p.tx, g, at, p.zone); err != nil {
				return err
			}
		}
		for r, of := range rollups {
			p.key = rollup(r).appendPrefix(p.key[:0], p.current[i])
			for _, d := range of {
				p.key = appendText(p.key, labels[d])
			}
			if sum := p.byKey[string(p.key)]; sum != nil {
				sum.add(s)
			} else {
				p.byKey[string(p.key)] = new(*s)
			}
		}
	}
	return nil
}

func (p *posting) save() error {
	var stored sums
	b := p.tx.Bucket(rollupBucket)
	for key, sum := range p.byKey {
		p.key = append(p.key[:0], key...)
		data := b.Get(p.key)
		if data != nil {
			if _, err := stored.cut(data); err != nil {
				return err
			}
			sum.add(&stored)
		}
		if err := b.Put(p.key, sum.append(make([]byte, 0, len(data)+8))); err != nil {
			return err
		}
	}
	return nil
}

// put stores a row and adds it to the rollups. It replaces a row that has the same id.
func (p *posting) put(e *entry) error {
	rows := p.tx.Bucket(rowBucket)
	rows.FillPercent = 0.95 // ids arrive nearly in order
	if data := rows.Get(e.id[:]); data != nil {
		if err := p.withdraw(record{e.id, data}); err != nil {
			return err
		}
	}
	if err := rows.Put(e.id[:], e.data); err != nil {
		return err
	}
	if err := noteAwaiting(p.tx, e); err != nil {
		return err
	}
	return p.add(e.id.Time(), &e.labels, e.share)
}

func (p *posting) withdraw(old record) error {
	var (
		stored storedLabels
		labels Labels
		share  sums
	)
	if _, err := old.head(&stored, &share); err != nil {
		return err
	}
	stored.copyTo(&labels, allDimensions)
	return p.add(old.id.Time(), &labels, share.negated())
}

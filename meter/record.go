package meter

import (
	"cmp"
	"fmt"
	"time"

	"launchpad/pricing"
)

// A record is a stored row: its labels, its share of the sums, and then the
// rest. A query reads only as far as it needs.
type record struct {
	id   ID
	data []byte
}

// storedLabels are labels as they lie in a record or in a rollup's key.
type storedLabels [dimensions][]byte

var allDimensions = Dimensions()

// cut reads the labels on some dimensions. rest is nil if src is damaged.
func (s *storedLabels) cut(src []byte, of []Dimension) (rest []byte) {
	for _, d := range of {
		s[d], src = cutText(src)
	}
	return src
}

// copyTo sets some of the labels. Neighbours share most values, so it keeps the strings that have not changed.
func (s *storedLabels) copyTo(labels *Labels, of []Dimension) {
	for _, d := range of {
		if labels[d] != string(s[d]) {
			labels[d] = string(s[d])
		}
	}
}

// An entry is a row that is ready to be written.
type entry struct {
	record
	labels   Labels
	share    *sums
	awaiting []string // the models whose prices it lacks
}

func newEntry(r *Row) *entry {
	e := &entry{labels: r.Labels, share: r.share(), awaiting: r.awaiting()}
	e.labels[Traffic] = cmp.Or(e.labels[Traffic], Production)
	data := make([]byte, 0, 320)
	for _, label := range e.labels {
		data = appendText(data, label)
	}
	c := coder{data: e.share.append(data)}
	r.code(&c)
	e.record = record{r.ID, c.data}
	return e
}

// head reads the labels and the share, and returns what follows them.
func (rec record) head(labels *storedLabels, share *sums) (rest []byte, err error) {
	if rest, err = share.cut(labels.cut(rec.data, allDimensions)); err != nil {
		return nil, fmt.Errorf("row %s: %w", rec.id, err)
	}
	return rest, nil
}

func (rec record) row() (*Row, error) {
	var (
		labels storedLabels
		share  sums
	)
	rest, err := rec.head(&labels, &share)
	if err != nil {
		return nil, err
	}
	r := &Row{ID: rec.id, Tokens: share.tokens(), Cost: share.money(cost), List: share.money(list)}
	labels.copyTo(&r.Labels, allDimensions)
	c := coder{data: rest, reading: true}
	if r.code(&c); c.err != nil {
		return nil, fmt.Errorf("row %s: %w", rec.id, c.err)
	}
	return r, nil
}

// code is the format of what a row's labels and share leave out. New fields go at the end.
func (r *Row) code(c *coder) {
	c.texts = append(make([]string, 0, 8), r.Labels[Model], r.Labels[Provider])
	c.flags(&r.Superseded, &r.CacheUnreported, &r.TokensEstimated, &r.Unpriced, &r.Own, &r.Repeat, &r.Clamped)
	text(c, &r.Dialect)
	text(c, &r.Requested)
	text(c, &r.Outcome)
	number(c, &r.HTTPStatus)
	text(c, &r.Reason)
	text(c, &r.Cache)
	text(c, &r.Status)
	text(c, &r.Class)
	c.rates(&r.Rates)
	c.optional(&r.Estimate)
	for _, other := range []*Counterfactual{&r.Comparison, &r.Reference, &r.Floor} {
		text(c, &other.Model)
		c.optional(&other.Cost)
	}
	number(c, &r.Removed)
	c.money(&r.Compression)
	c.money(&r.Overhead)
	number(c, &r.LoweredCap)
	for _, d := range []*time.Duration{&r.Queued, &r.FirstToken, &r.Took} {
		number(c, d)
	}
	attempts := len(r.Attempts)
	if number(c, &attempts); c.reading && attempts > 0 {
		r.Attempts = make([]Attempt, min(attempts, len(c.data)))
	}
	for i := range r.Attempts {
		r.Attempts[i].code(c)
	}
	section(c, &r.Optimization, (*Optimization).code)
	section(c, &r.Routing, (*Routing).code)
	text(c, &r.RawUsage)
}

func (c *coder) rates(r *pricing.Rates) {
	c.money(&r.Input)
	c.optional(&r.CacheRead)
	c.optional(&r.CacheWrite)
	c.optional(&r.CacheWrite1h)
	c.money(&r.Output)
}

func (a *Attempt) code(c *coder) {
	text(c, &a.Model)
	text(c, &a.Provider)
	text(c, &a.Replica)
	text(c, &a.Outcome)
	number(c, &a.HTTPStatus)
	text(c, &a.Reason)
	number(c, &a.Took)
	c.id(&a.Row)
	c.money(&a.Cost)
	c.money(&a.List)
}

package meter

import (
	"cmp"
	"fmt"
	"time"

	"launchpad/internal/base/repair"
	"launchpad/pricing"
)

// A record is a stored row, whether it is settled or in flight. A query reads
// only as far as it needs. The parts are, in order:
//
//   - a header: recordMarker, a foldSet, and the number of labels;
//   - the labels, in the order of the dimensions;
//   - the row's share of the sums;
//   - the other fields, as Row.code lists them.
//
// A record from format 1 has no header, and always has labelsInFormat1 labels.
type record struct {
	id   ID
	data []byte
}

const (
	// recordMarker cannot start a record from format 1, since a label is never an echo.
	recordMarker    = firstEcho
	foldSetOffset   = 1
	headerSize      = 3
	labelsInFormat1 = 13

	// maxRecordSize is far more than any row takes. A greater length comes from a damaged page.
	maxRecordSize = 16 << 20

	// usualComparison is a name that most rows have, so a record with a header can echo it. It is part of the format.
	usualComparison = "anthropic/claude-opus-5"
)

func (rec record) hasHeader() bool {
	return len(rec.data) >= headerSize && rec.data[0] == recordMarker
}

// header returns the record's folded labels, how many labels it has, and the data from the first of them.
func (rec record) header() (folded foldSet, labelCount int, rest []byte) {
	if !rec.hasHeader() {
		return 0, labelsInFormat1, rec.data
	}
	return foldSet(rec.data[foldSetOffset]), int(rec.data[headerSize-1]), rec.data[headerSize:]
}

// storedLabels are labels as they lie in a record or in a rollup's key.
type storedLabels [dimensions][]byte

var allDimensions = Dimensions()

// cut reads count labels, and returns what follows them, or nil if src is damaged.
// The dimensions that were added after the record was written are left blank.
func (s *storedLabels) cut(src []byte, count int) (rest []byte) {
	for d := range count {
		var label []byte
		label, src = cutText(src)
		if d < len(s) {
			s[d] = label
		}
	}
	clear(s[min(count, len(s)):])
	return src
}

// copyTo sets some of the labels. Neighbours share most values, so it keeps the strings that have not changed.
func (s *storedLabels) copyTo(labels *Labels, of []Dimension) {
	for _, d := range of {
		if labels[d] != string(s[d]) {
			labels[d] = d.unpack(string(s[d]))
		}
	}
}

// An entry is a row that is ready to be written.
type entry struct {
	record
	labels   Labels
	share    *sums
	awaiting []string // awaiting names the models whose prices the row lacks.
	foldable foldSet  // foldable is the labels that the rollups need not keep.
	repairs  repair.List
}

func newEntry(r *Row) *entry {
	e := &entry{labels: r.Labels, share: r.share(), awaiting: r.awaiting(), repairs: r.CountedRepairs()}
	e.labels[Traffic] = cmp.Or(e.labels[Traffic], Production)
	data := append(make([]byte, 0, 320), recordMarker, 0, byte(len(e.labels)))
	for d, label := range e.labels {
		data = appendText(data, Dimension(d).pack(label))
	}
	c := coder{data: e.share.append(data), texts: r.firstEchoes(true)}
	r.code(&c)
	e.record = record{r.ID, c.data}
	return e
}

// A recordHead is the part of a record that sums are made from.
type recordHead struct {
	labels storedLabels
	folded foldSet
	share  sums
}

// readHead fills in head, and returns what follows it.
func (rec record) readHead(head *recordHead) (rest []byte, err error) {
	folded, labelCount, rest := rec.header()
	head.folded = folded
	rest, err = head.share.cut(head.labels.cut(rest, labelCount))
	if err != nil {
		return nil, fmt.Errorf("row %s: %w", rec.id, err)
	}
	return rest, nil
}

func (rec record) row() (*Row, error) {
	var head recordHead
	rest, err := rec.readHead(&head)
	if err != nil {
		return nil, err
	}
	r := &Row{ID: rec.id, Tokens: head.share.tokens(), Cost: head.share.money(cost), List: head.share.money(list)}
	head.labels.copyTo(&r.Labels, allDimensions)
	c := coder{data: rest, reading: true, texts: r.firstEchoes(rec.hasHeader())}
	r.code(&c)
	if c.err != nil {
		return nil, fmt.Errorf("row %s: %w", rec.id, c.err)
	}
	return r, nil
}

// firstEchoes are the texts that a record can echo before it has any of its own.
func (r *Row) firstEchoes(hasHeader bool) []string {
	texts := append(make([]string, 0, 8), r.Labels[Model], r.Labels[Provider])
	if hasHeader {
		texts = append(texts, usualComparison)
	}
	return texts
}

// code is the format of what a row's labels and share leave out. New fields and new flags go at the end.
func (r *Row) code(c *coder) {
	c.flags(&r.Superseded, &r.CacheUnreported, &r.TokensEstimated, &r.Unpriced, &r.Own, &r.Repeat, &r.Clamped, &r.Part)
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
	number(c, &attempts)
	if c.reading && attempts > 0 {
		r.Attempts = make([]Attempt, min(attempts, len(c.data)))
	}
	for i := range r.Attempts {
		r.Attempts[i].code(c)
	}
	section(c, &r.Optimization, (*Optimization).code)
	section(c, &r.Routing, (*Routing).code)
	text(c, &r.RawUsage)
	section(c, &r.Void, (*Void).code)
	c.repairs(&r.Repairs)
	number(c, &r.Searches)
	c.money(&r.SearchPrice)
	number(c, &r.EngineTime)
	r.Sender.code(c)
	r.Turn.code(c)
	c.notices(&r.Dropped)
	c.id(r.Trace[:])
	c.secrets(&r.Secrets)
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
	c.id(a.Row[:])
	c.money(&a.Cost)
	c.money(&a.List)
}

package meter

import (
	"time"

	"launchpad/internal/store"
)

// Rollups are kept for good, and each new value of a label adds sums to them.
// A caller chooses some labels itself, so it could fill the disk. The ledger
// therefore folds such a label where it would cost too much: the row keeps its
// label, but is summed under a placeholder.
//
// A label is never folded if its hour has a sum for it already, or if it has a
// limit. Otherwise a refusal's tag is always folded, and any other label is folded
// once its client has used up the day's allowance.

// OtherTag is the value under which a folded tag is summed.
const OtherTag = "(other)"

const (
	// tagAllowance is how many bytes of rollups one client's values of one tag can add in a day.
	tagAllowance = 1536 << 10
	// refusedModelAllowance is the same for the models of one client's refusals, which cost it nothing.
	refusedModelAllowance = 16 << 10
	// sumSize is about what a stored sum takes besides its key.
	sumSize = 90
)

// A chosenLabel is a label whose value a caller can make up.
type chosenLabel struct {
	dimension   Dimension
	rollup      rollup // rollup is where to look for a sum that has the value.
	placeholder string
}

// chosenLabels is part of the store's format, since a foldSet has a bit for each.
// Model comes first, because the tags' rollups are keyed by it.
var chosenLabels = [...]chosenLabel{
	{Model, byClient, ""},
	{Application, byApplication, OtherTag},
	{Environment, byEnvironment, OtherTag},
	{EndUser, byEndUser, OtherTag},
}

// A foldSet is a set of chosenLabels.
type foldSet uint8

func (f foldSet) has(index int) bool { return f&(1<<index) != 0 }

func (f foldSet) with(index int) foldSet { return f | 1<<index }

// fold returns the labels that a row is summed under.
func (l Labels) fold(folded foldSet) Labels {
	for i, chosen := range chosenLabels {
		if folded.has(i) {
			l[chosen.dimension] = chosen.placeholder
		}
	}
	return l
}

// fold turns a record's labels into those that it is summed under.
func (s *storedLabels) fold(folded foldSet) {
	for i := 0; folded>>i != 0 && i < len(chosenLabels); i++ {
		if folded.has(i) {
			s[chosenLabels[i].dimension] = []byte(chosenLabels[i].placeholder)
		}
	}
}

// KeepLimitedTags tells the ledger which tags have limits, which are counted from
// the rollups. limitName returns a tag's value as its limits spell it, or "" if it
// has none. Call it before the first Commit.
func (l *Ledger) KeepLimitedTags(limitName func(tag Dimension, value string) string) {
	l.limitName = limitName
}

// foldable returns those of a row's labels that the rollups need not keep.
func (l *Ledger) foldable(row *Row) (set foldSet) {
	for i, chosen := range chosenLabels {
		value := row.Labels[chosen.dimension]
		if value != "" && value != chosen.placeholder && !l.mustKeep(row, chosen.dimension) {
			set = set.with(i)
		}
	}
	return set
}

// mustKeep reports whether one of a row's chosenLabels is never folded.
func (l *Ledger) mustKeep(row *Row, d Dimension) bool {
	isRefusal := row.Outcome == Refused
	if d == Model {
		// An administrator names the hosted models. A provider's was not made up if it has answered, or was paid for.
		// The row of a token count is our own, and is written before the provider has seen the name.
		hasAnswered := row.Outcome == Answered && !row.Own
		isKnown := hasAnswered || !isRefusal && row.used() && !row.Unpriced
		return row.Labels[Place] == Local || isKnown
	}
	if l.limitName == nil {
		return false
	}
	name := l.limitName(d, row.Labels[d])
	if isRefusal {
		return name == row.Labels[d] // Any other spelling is the caller's own.
	}
	return name != ""
}

// chooseFolded decides which of the foldable labels to fold, for something that is about to be added to the rollups.
func (w *ledgerTx) chooseFolded(at time.Time, labels Labels, foldable foldSet, isRefusal bool) (folded foldSet, err error) {
	if foldable == 0 {
		return 0, nil
	}
	if err := w.enterPeriods(at); err != nil {
		return 0, err
	}
	for i, chosen := range chosenLabels {
		if !foldable.has(i) {
			continue
		}
		added := w.bytesToAdd(chosen.rollup, &labels)
		kept := added == 0
		switch {
		case kept:
		case !isRefusal:
			kept, err = w.spendAllowance(chosen.dimension.String()+"/"+labels[Client], added, tagAllowance)
		case chosen.dimension == Model:
			kept, err = w.spendAllowance("refused model/"+labels[Client], added, refusedModelAllowance)
		}
		if err != nil {
			return 0, err
		}
		if !kept {
			folded = folded.with(i)
			labels = labels.fold(folded)
		}
	}
	return folded, nil
}

// bytesToAdd is about how much a rollup would grow by, if it had to sum these labels in the current periods.
func (w *ledgerTx) bytesToAdd(r rollup, labels *Labels) (added int) {
	for _, current := range w.current {
		w.key = r.appendKey(w.key[:0], current, labels)
		if w.byKey[string(w.key)] == nil && w.tx.Bucket(rollupBucket).Get(w.key) == nil {
			added += len(w.key) + sumSize
		}
	}
	return added
}

// tagSpending is how much of its allowance a client has used on one tag.
type tagSpending struct {
	Day   time.Time `json:"day"`
	Bytes int       `json:"bytes"`
}

// tagSpendingTable is keyed by a tag's name, a slash and a client's name.
const tagSpendingTable store.Table[tagSpending] = "tag_spending"

// spendAllowance takes bytes from the current day's allowance, and reports whether it had that many.
func (w *ledgerTx) spendAllowance(key string, bytes, allowance int) (bool, error) {
	spent, _, err := tagSpendingTable.Get(w.tx, key)
	if err != nil {
		return false, err
	}
	// A request from before midnight may end after one from the new day. It must not renew the allowance.
	day := w.current[0]
	if day.from.After(spent.Day) || day.to.Before(spent.Day) {
		spent = tagSpending{Day: day.from.UTC()}
	}
	spent.Bytes += bytes
	if spent.Bytes > allowance {
		return false, nil
	}
	return true, tagSpendingTable.Put(w.tx, key, spent)
}

// foldedVariants returns the matcher, and each one that a row which it matches could be summed under.
func (m matcher) foldedVariants() []matcher {
	variants := []matcher{m}
	for _, chosen := range chosenLabels {
		for _, variant := range variants {
			if folded, ok := variant.withValue(chosen.dimension, chosen.placeholder); ok {
				variants = append(variants, folded)
			}
		}
	}
	return variants
}

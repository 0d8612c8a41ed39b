package meter

import (
	"math"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
)

// Filter picks the requests admitted in [From, To) whose labels equal Where's.
// A zero time leaves that end open. A value of "" picks the requests that have none.
type Filter struct {
	From, To time.Time
	Where    map[Dimension]string
	// Teams, unless it is nil, keeps only the requests of these teams.
	Teams []string
}

// always is the times that an ID can hold.
var always = span{time.Unix(0, 0), time.Unix(0, math.MaxInt64)}

func (f Filter) span() span {
	if f.To.IsZero() {
		f.To = always.to
	}
	return span{f.From, f.To}.within(always)
}

func (f Filter) matches(row *Row) bool {
	for d, value := range f.Where {
		if !d.same(row.Labels[d], value) {
			return false
		}
	}
	if f.Teams != nil && !isAmong(Team, row.Labels[Team], f.Teams) {
		return false
	}
	return f.span().holds(row.ID.Time())
}

func isAmong(d Dimension, value string, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(one string) bool { return d.same(value, one) })
}

// A matcher is a filter's Where and Teams, in a form that is quick to try on stored labels.
type matcher []condition

type condition struct {
	on    Dimension
	value string
	// anyOf, unless it is nil, has the values that match in place of value.
	anyOf []string
}

func (c condition) matches(label []byte) bool {
	if c.anyOf != nil {
		return isAmong(c.on, string(label), c.anyOf)
	}
	return c.on.same(string(label), c.value)
}

func (f Filter) matcher() (m matcher) {
	for d, value := range f.Where {
		m = append(m, condition{on: d, value: d.pack(value)})
	}
	if f.Teams != nil {
		m = append(m, condition{on: Team, anyOf: f.Teams})
	}
	return m
}

// labelsNeeded is how many of a record's labels must be read to try every condition.
func (m matcher) labelsNeeded() (count int) {
	for _, c := range m {
		count = max(count, int(c.on)+1)
	}
	return count
}

// index finds the condition that asks for one value on a dimension. It is -1 if there is none.
func (m matcher) index(d Dimension) int {
	return slices.IndexFunc(m, func(c condition) bool { return c.on == d && c.anyOf == nil })
}

// withValue returns a copy whose condition on d asks for value. ok is false if that would change nothing.
func (m matcher) withValue(d Dimension, value string) (changed matcher, ok bool) {
	i := m.index(d)
	if i < 0 || m[i].value == value {
		return nil, false
	}
	changed = slices.Clone(m)
	changed[i].value = value
	return changed, true
}

// within returns the conditions on the dimensions that a rollup has.
func (m matcher) within(r rollup) matcher {
	return slices.DeleteFunc(slices.Clone(m), func(c condition) bool { return !slices.Contains(rollups[r], c.on) })
}

func (m matcher) matches(labels *storedLabels) bool {
	for _, c := range m {
		if !c.matches(labels[c.on]) {
			return false
		}
	}
	return true
}

// Kind picks requests by how they went. The zero Kind picks them all.
type Kind string

// Kinds lists the kinds that can be asked for.
var Kinds = []Kind{"answered", "failed", "refused", "cancelled", "retried", "cached", "estimated", "pending", "void"}

var kindTerms = map[Kind]term{
	"failed": failed, "refused": refused, "cancelled": cancelled, "retried": retried,
	"cached": cacheHits, "estimated": estimated, "pending": pending, "void": voided,
}

// ParseKind checks a kind's name. Its error names field.
func ParseKind(field, name string) (Kind, error) {
	if name == "" || slices.Contains(Kinds, Kind(name)) {
		return Kind(name), nil
	}
	names := make([]string, len(Kinds))
	for i, k := range Kinds {
		names[i] = string(k)
	}
	return "", problem.Invalid(field, "%q is not one of %s", name, strings.Join(names, ", "))
}

// in reports whether any of the summed rows is of the kind.
func (k Kind) in(s *sums) bool {
	switch k {
	case "":
		return true
	case "answered":
		return s.n[requests] > s.n[failed]+s.n[cancelled]
	}
	return s.n[kindTerms[k]] > 0
}

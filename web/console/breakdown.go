package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/web/ui"
)

// maxGroups bounds a breakdown's rows.
const maxGroups = 100

// nameSort sorts a breakdown by its first column. A sort that starts with reversed runs the other way.
const nameSort, reversed = "name", "-"

var breakdowns = []meter.Dimension{
	meter.Model, meter.Client, meter.Key, meter.Team, meter.User, meter.Agent,
	meter.Application, meter.Environment, meter.EndUser, meter.Provider, meter.Place, meter.PromptSize, meter.Conversation,
}

// breakdown is a sortable table of a report's groups. It is sorted by its last column unless the address says otherwise.
type breakdown struct {
	*report
	title   string
	by      meter.Dimension
	usage   admin.Usage
	columns []column
}

func (b breakdown) links() (links []ui.Link) {
	for _, d := range breakdowns {
		links = append(links, ui.Link{Label: dimensionTitle(d), URL: b.with("by", d.String()) + "#breakdown", Current: d == b.by})
	}
	return links
}

func (b breakdown) column(name string) int {
	return slices.IndexFunc(b.columns, func(c column) bool { return c.name == name })
}

func (b breakdown) sort() (name string, reverse bool) {
	name, reverse = strings.CutPrefix(b.params.Get("sort"), reversed)
	if name != nameSort && b.column(name) < 0 {
		return b.columns[len(b.columns)-1].name, false
	}
	return name, reverse
}

func (b breakdown) sortedBy(name string) string {
	if current, reverse := b.sort(); current == name && !reverse {
		name = reversed + name
	}
	return b.with("sort", name) + "#breakdown"
}

func (b breakdown) sorting(name string) templ.Attributes {
	switch current, reverse := b.sort(); {
	case current != name:
		return nil
	case reverse == (name == nameSort):
		return templ.Attributes{"aria-sort": "descending"}
	}
	return templ.Attributes{"aria-sort": "ascending"}
}

// rows is the groups in order: those that get a row, and the rest. Unknown figures come last.
func (b breakdown) rows() (shown, rest []meter.Group) {
	name, reverse := b.sort()
	groups := slices.Clone(b.usage.Groups)
	compare := func(x, y meter.Group) int {
		if b.by == meter.PromptSize {
			return cmp.Compare(slices.Index(meter.PromptSizes, x.Value), slices.Index(meter.PromptSizes, y.Value))
		}
		return strings.Compare(strings.ToLower(b.valueTitle(b.by, x.Value)), strings.ToLower(b.valueTitle(b.by, y.Value)))
	}
	if i := b.column(name); i >= 0 {
		compare = func(x, y meter.Group) int {
			first, _ := b.columns[i].value(&x)
			second, _ := b.columns[i].value(&y)
			switch {
			case first != nil && second != nil:
				return second.Cmp(*first)
			case first != nil:
				return -1
			case second != nil:
				return 1
			}
			return 0
		}
	}
	slices.SortStableFunc(groups, compare)
	if reverse {
		slices.Reverse(groups)
	}
	n := min(len(groups), maxGroups)
	return groups[:n], groups[n:]
}

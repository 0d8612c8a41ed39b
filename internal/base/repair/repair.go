// Package repair names the things that Launchpad mends in a request or in an
// answer. A request's repairs are on its receipt, and are counted by model.
package repair

import "slices"

// Kind is one kind of repair. Its value is stored in the ledger and labels a metric, so it never changes.
type Kind string

var descriptions = map[Kind]string{}

// define makes a kind. The description is a sentence for an administrator.
func define(name, description string) Kind {
	descriptions[Kind(name)] = description
	return Kind(name)
}

// Description says what was mended. It is "" for a kind that a later version stored.
func (k Kind) Description() string { return descriptions[k] }

// List holds kinds in the order in which they were added, each once. The zero List is empty.
type List []Kind

// Add adds the kinds that the list lacks. It never changes a copy of the list.
func (l *List) Add(kinds ...Kind) {
	for _, kind := range kinds {
		if !slices.Contains(*l, kind) {
			*l = append(slices.Clip(*l), kind)
		}
	}
}

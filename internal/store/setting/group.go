package setting

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// Group is a table of settings of one kind, such as the aliases. Each has its own revision. It is safe for concurrent use.
type Group[T any] struct {
	definition Definition[T]
	// revisionTable has the same keys as the table of values. A revision outlives its
	// value, so that a form from before a removal cannot pass for one from after it.
	revisionTable store.Table[Revision]

	// entries maps a key to its *entry[T], which is replaced and never changed.
	entries sync.Map
	// declared maps a key to the T that the config file gives it.
	declared sync.Map
}

type entry[T any] struct {
	value    T
	stored   bool
	revision Revision
}

// OpenGroup loads a table.
func OpenGroup[T any](db *store.DB, definition Definition[T]) (*Group[T], error) {
	g := &Group[T]{definition: definition, revisionTable: store.Table[Revision](string(definition.Table) + "_revisions")}
	if err := store.View(db, g.load); err != nil {
		return nil, fmt.Errorf("load %s: %w", string(definition.Table), err)
	}
	return g, nil
}

func (g *Group[T]) load(tx *store.Tx) error {
	revisions, err := g.revisionTable.All(tx)
	if err != nil {
		return err
	}
	values, err := g.definition.Table.All(tx)
	if err != nil {
		return err
	}
	for key, revision := range revisions {
		g.entries.Store(key, &entry[T]{revision: revision})
	}
	for key, value := range values {
		revision := revisions[key]
		if revision == Any && g.definition.FirstRevision != nil {
			revision = g.definition.FirstRevision(value)
		}
		if revision == Any {
			revision = Numbered(1)
		}
		g.entries.Store(key, &entry[T]{value: value, stored: true, revision: revision})
	}
	return nil
}

func (g *Group[T]) entry(key string) entry[T] {
	if found, ok := g.entries.Load(key); ok {
		return *found.(*entry[T])
	}
	return entry[T]{}
}

// Get returns the setting under key: the config file's value, else the stored one, else the default.
func (g *Group[T]) Get(key string) Current[T] {
	current := Current[T]{Value: g.definition.Default, Revision: Unset}
	if e := g.entry(key); e.stored {
		current.Value = e.value
		current.Revision = e.revision
	}
	if value, ok := g.declared.Load(key); ok {
		current.Value = value.(T)
		current.Owner = File
	}
	return current
}

// All returns the stored settings, by key.
func (g *Group[T]) All() map[string]Current[T] {
	all := map[string]Current[T]{}
	for key := range g.entries.Range {
		if current := g.Get(key.(string)); current.Stored() {
			all[key.(string)] = current
		}
	}
	return all
}

// Revision is a revision of the whole group, for an editor who may change any setting in it.
func (g *Group[T]) Revision() Revision {
	changes := 0
	for _, e := range g.entries.Range {
		changes += e.(*entry[T]).revision.Number()
	}
	return Numbered(changes + 1)
}

// Set has change replace the value under key. It refuses a setting that the config file
// owns, or whose revision is not the one seen. A value that would change nothing is not written.
func (g *Group[T]) Set(change *Change, seen Revision, key string, value T) error {
	if _, err := g.editable(key, seen); err != nil {
		return err
	}
	same, err := sameJSON(g.pending(change, key), value)
	if err != nil || same {
		return err
	}
	g.stage(change, key, entry[T]{value: value, stored: true})
	return nil
}

// Delete has change remove the value under key, if there is one. It refuses as Set does.
func (g *Group[T]) Delete(change *Change, seen Revision, key string) error {
	current, err := g.editable(key, seen)
	if err != nil || !current.Stored() {
		return err
	}
	g.stage(change, key, entry[T]{})
	return nil
}

// Touch has change give a stored value a new revision, to say that a new value is on its way. It refuses as Set does.
func (g *Group[T]) Touch(change *Change, seen Revision, key string) error {
	current, err := g.editable(key, seen)
	if err != nil || !current.Stored() {
		return err
	}
	g.stage(change, key, entry[T]{value: current.Value, stored: true})
	return nil
}

func (g *Group[T]) editable(key string, seen Revision) (Current[T], error) {
	current := g.Get(key)
	if current.Owner == File {
		return current, problem.Conflict("", "the config file sets %s; change it there and reload, or take it out of the file", g.definition.ConfigKey)
	}
	return current, seen.Check(current.Revision)
}

// pending is the value that will be in force under key once change is stored.
func (g *Group[T]) pending(change *Change, key string) T {
	next, isStaged := change.staged[place{g, key}].(entry[T])
	switch {
	case !isStaged:
		return g.Get(key).Value
	case !next.stored:
		return g.definition.Default
	}
	return next.value
}

func (g *Group[T]) stage(change *Change, key string, next entry[T]) {
	next.revision = g.entry(key).revision.next()
	if change.staged == nil {
		change.staged = map[place]any{}
	}
	change.staged[place{g, key}] = next
	change.Write(func(tx *store.Tx) error {
		if err := g.revisionTable.Put(tx, key, next.revision); err != nil {
			return err
		}
		if !next.stored {
			return g.definition.Table.Delete(tx, key)
		}
		return g.definition.Table.Put(tx, key, next.value)
	})
	change.AfterCommit(func() { g.entries.Store(key, &next) })
}

func sameJSON(a, b any) (bool, error) {
	first, err := json.Marshal(a)
	if err != nil {
		return false, err
	}
	second, err := json.Marshal(b)
	return bytes.Equal(first, second), err
}

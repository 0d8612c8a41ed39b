// Package setting stores what administrators set. A Setting is one value with
// its revision and its owner, and a Group is a table of them. They are read from
// memory, with no lock. They are written through a Change, which stores values,
// revisions and audit events in one transaction.
//
// To add a setting, give its package a Definition, open it there, and call Set
// from an operation in package admin that also logs the change.
package setting

import "launchpad/internal/store"

// Owner says where a setting can be changed.
type Owner int

// The owners.
const (
	// Console stands for the console, the admin API and the command line alike.
	Console Owner = iota
	// File is the config file.
	File
)

// Definition describes a setting, or all those of a Group.
type Definition[T any] struct {
	// Table holds the values. Their revisions are kept apart.
	Table store.Table[T]
	// Default is the value until one is stored.
	Default T
	// ConfigKey is the setting's key in the config file, if the file can own it.
	ConfigKey string
	// FirstRevision, if set, reads the revision of a value that was stored with its own. Otherwise that is "1".
	FirstRevision func(T) Revision
}

// Current is a setting as it stands. Its value is shared, so no list or map in it may be changed.
type Current[T any] struct {
	Value    T
	Revision Revision
	Owner    Owner
}

// Stored reports whether an administrator has set a value.
func (c Current[T]) Stored() bool { return c.Revision != Unset }

// Convert returns a setting with its value in another form.
func Convert[T, U any](current Current[T], convert func(T) U) Current[U] {
	return Current[U]{Value: convert(current.Value), Revision: current.Revision, Owner: current.Owner}
}

// Setting is one stored value. It is safe for concurrent use.
type Setting[T any] struct {
	group *Group[T]
	key   string
}

// Open loads the setting that is stored under key.
func Open[T any](db *store.DB, definition Definition[T], key string) (*Setting[T], error) {
	group, err := OpenGroup(db, definition)
	if err != nil {
		return nil, err
	}
	return &Setting[T]{group: group, key: key}, nil
}

// Get returns the value in force: the config file's, else the stored one, else the default.
func (s *Setting[T]) Get() Current[T] { return s.group.Get(s.key) }

// Pending returns the value as change will leave it. An edit that one Change may make twice must start from this.
func (s *Setting[T]) Pending(change *Change) T { return s.group.pending(change, s.key) }

// Set replaces the value, as Group.Set does.
func (s *Setting[T]) Set(change *Change, seen Revision, value T) error {
	return s.group.Set(change, seen, s.key, value)
}

// Reset removes the stored value, as Group.Delete does.
func (s *Setting[T]) Reset(change *Change, seen Revision) error {
	return s.group.Delete(change, seen, s.key)
}

// StoredValue returns what an administrator set, even while the config file overrules it. It is zero if nothing is stored.
func (s *Setting[T]) StoredValue() T { return s.group.entry(s.key).value }

// ResetIf removes the stored value if it is obsolete, even while the config file overrules it.
func (s *Setting[T]) ResetIf(change *Change, obsolete func(T) bool) {
	if e := s.group.entry(s.key); e.stored && obsolete(e.value) {
		s.group.stage(change, s.key, entry[T]{})
	}
}

// Declare makes the config file the owner, with its value. nil gives the setting back, with the value that is stored.
func (s *Setting[T]) Declare(value *T) {
	if value == nil {
		s.group.declared.Delete(s.key)
		return
	}
	s.group.declared.Store(s.key, *value)
}

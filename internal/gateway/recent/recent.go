// Package recent keeps the conversations of the Responses API in memory, for the requests that refer back to them.
//
// A name, which is the id of a response or of an output item, stands for a list of items. Each
// item is kept once for its owner, however many turns repeat it. Nothing is written to disk.
package recent

import (
	"bytes"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// Lifetime is how long anything is kept after its last use.
	Lifetime = 24 * time.Hour
	// entryBytes is about what an entry takes beyond its content.
	entryBytes = 256
	// inputShare is how many of the largest inputs would fill the store.
	inputShare = 4
)

// A Ref stands for one item of one owner's.
type Ref uint64

// key is a name or an item's Ref.
type key struct {
	name string
	ref  Ref
}

// entry holds an item, or the items that a name stands for.
type entry struct {
	item []byte
	refs []Ref
	used time.Time
}

func (e *entry) size() int64 { return entryBytes + int64(len(e.item)+8*len(e.refs)) }

// account is what one owner has in the store.
type account struct {
	entries *simplelru.LRU[key, *entry]
	size    int64
}

// Store is safe for concurrent use. When it is full, whoever has the most loses what they used longest ago.
type Store struct {
	limit int64
	seed  maphash.Seed

	mu       sync.Mutex
	accounts map[string]*account
	size     int64
	// sweeping is true while a sweep is due, which is whenever the store is not empty.
	sweeping bool
}

// New returns a store of up to limit bytes. With 0 it keeps nothing.
func New(limit int64) *Store {
	return &Store{limit: limit, seed: maphash.MakeSeed(), accounts: map[string]*account{}}
}

// MaxBytes is the size of the largest conversation that is kept.
func (s *Store) MaxBytes() int64 { return s.limit / inputShare }

// Add keeps copies of some items. It reports false, and keeps none, if they are larger than MaxBytes.
func (s *Store) Add(owner string, items [][]byte) (refs []Ref, ok bool) {
	var size int64
	for _, item := range items {
		size += entryBytes + int64(len(item))
	}
	if s.limit == 0 || size > s.MaxBytes() {
		return nil, false
	}
	for _, item := range items {
		refs = append(refs, Ref(maphash.Bytes(s.seed, item)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, ref := range refs {
		if s.useLocked(owner, key{ref: ref}) == nil {
			s.putLocked(owner, key{ref: ref}, &entry{item: bytes.Clone(items[i])})
		}
	}
	s.shrinkLocked()
	return refs, true
}

// Name makes a name stand for some items that were added. It keeps refs.
func (s *Store) Name(owner, name string, refs []Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.putLocked(owner, key{name: name}, &entry{refs: refs})
	s.shrinkLocked()
}

// Find returns the items that a name stands for, which must not be changed. It reports false if any of them is gone.
func (s *Store) Find(owner, name string) (items [][]byte, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	named := s.useLocked(owner, key{name: name})
	if name == "" || named == nil {
		return nil, false
	}
	for _, ref := range named.refs {
		found := s.useLocked(owner, key{ref: ref})
		if found == nil {
			return nil, false
		}
		items = append(items, found.item)
	}
	return items, true
}

// useLocked returns an entry, or nil, and notes its use.
func (s *Store) useLocked(owner string, k key) *entry {
	a := s.accounts[owner]
	if a == nil {
		return nil
	}
	e, found := a.entries.Get(k)
	if found {
		e.used = time.Now()
	}
	return e
}

func (s *Store) putLocked(owner string, k key, e *entry) {
	a := s.accounts[owner]
	if a == nil {
		a = &account{}
		a.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ key, gone *entry) { // It fails only on a size below 1.
			a.size -= gone.size()
			s.size -= gone.size()
		})
		s.accounts[owner] = a
	}
	a.entries.Remove(k)
	e.used = time.Now()
	a.entries.Add(k, e)
	a.size += e.size()
	s.size += e.size()
	s.sweepLaterLocked()
}

// shrinkLocked brings the store within its limit. It takes a little at a time from whoever then has the most.
func (s *Store) shrinkLocked() {
	for s.size > s.limit {
		largest := &account{}
		for _, a := range s.accounts {
			if a.size > largest.size {
				largest = a
			}
		}
		floor := largest.size * 7 / 8
		for s.size > s.limit && largest.size > floor {
			largest.entries.RemoveOldest()
		}
	}
}

func (s *Store) sweepLaterLocked() {
	if !s.sweeping && len(s.accounts) > 0 {
		s.sweeping = true
		time.AfterFunc(time.Minute, s.sweep)
	}
}

// sweep drops what has outlived its Lifetime.
func (s *Store) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for owner, a := range s.accounts {
		for {
			_, oldest, found := a.entries.GetOldest()
			if !found || time.Since(oldest.used) < Lifetime {
				break
			}
			a.entries.RemoveOldest()
		}
		if a.size == 0 {
			delete(s.accounts, owner)
		}
	}
	s.sweeping = false
	s.sweepLaterLocked()
}

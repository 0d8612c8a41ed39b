package recent

// A handover passes recent responses on, as JSON, so that conversations can go on referring to them.

import "slices"

// Saved is some names, with their items.
type Saved struct {
	Items [][]byte
	// Names has the most recently used first.
	Names []SavedName
}

// SavedName stands for some of a Saved's items, by their indexes.
type SavedName struct {
	Owner, Name string
	Items       []int
}

// A saver builds a Saved that has each item once.
type saver struct {
	Saved
	indexes map[ownedRef]int
	size    int64
}

type ownedRef struct {
	owner string
	ref   Ref
}

// addLocked leaves out a name that has lost any of its items.
func (v *saver) addLocked(s *Store, owner, name string) {
	a := s.accounts[owner]
	if a == nil {
		return
	}
	named, found := a.entries.Peek(key{name: name})
	if !found {
		return
	}
	saved := SavedName{Owner: owner, Name: name}
	for _, ref := range named.refs {
		index, isSaved := v.indexes[ownedRef{owner, ref}]
		if !isSaved {
			item, found := a.entries.Peek(key{ref: ref})
			if !found {
				return
			}
			index = len(v.Items)
			v.indexes[ownedRef{owner, ref}] = index
			v.Items = append(v.Items, item.item)
			v.size += item.size()
		}
		saved.Items = append(saved.Items, index)
	}
	v.Names = append(v.Names, saved)
	v.size += named.size()
}

// Save returns some of an owner's names.
func (s *Store) Save(owner string, names []string) Saved {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := saver{indexes: map[ownedRef]int{}}
	for _, name := range names {
		v.addLocked(s, owner, name)
	}
	return v.Saved
}

// SaveNewest returns about maxBytes of the most recently used names. The owners take turns, so that none crowds another out.
func (s *Store) SaveNewest(maxBytes int64) Saved {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := map[string][]key{} // Each list has the oldest first.
	for owner, a := range s.accounts {
		left[owner] = slices.DeleteFunc(a.entries.Keys(), func(k key) bool { return k.name == "" })
	}
	v := saver{indexes: map[ownedRef]int{}}
	for len(left) > 0 && v.size < maxBytes {
		for owner, keys := range left {
			if len(keys) == 0 {
				delete(left, owner)
				continue
			}
			v.addLocked(s, owner, keys[len(keys)-1].name)
			left[owner] = keys[:len(keys)-1]
		}
	}
	return v.Saved
}

// Restore keeps what another daemon saved, as far as there is room.
func (s *Store) Restore(saved Saved) {
	added := map[int][]Ref{}
	for _, name := range slices.Backward(saved.Names) {
		var refs []Ref
		for _, index := range name.Items {
			if added[index] == nil {
				added[index], _ = s.Add(name.Owner, saved.Items[index:index+1])
			}
			refs = append(refs, added[index]...)
		}
		if len(refs) == len(name.Items) {
			s.Name(name.Owner, name.Name, refs)
		}
	}
}

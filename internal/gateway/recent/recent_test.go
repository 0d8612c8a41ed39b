package recent

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func keep(s *Store, owner, name string, items ...[]byte) bool {
	refs, ok := s.Add(owner, items)
	if ok {
		s.Name(owner, name, refs)
	}
	return ok
}

func has(s *Store, owner, name string) bool {
	_, ok := s.Find(owner, name)
	return ok
}

func text(seed any, size int) []byte { return fmt.Appendf(bytes.Repeat([]byte{'x'}, size), "%v", seed) }

func TestAConversationTakesItsOwnSizeHoweverManyTurnsItHas(t *testing.T) {
	s := New(16 << 20)
	var items [][]byte
	for turn := range 100 {
		items = append(items, text(turn, 10_000))
		keep(s, "a", fmt.Sprint(turn), items...)
	}
	found, _ := s.Find("a", "49")
	if len(found) != 50 || !bytes.Equal(found[49], items[49]) || s.size > 1_200_000 {
		t.Errorf("found %d items in a store of %d bytes", len(found), s.size)
	}
	if has(s, "b", "49") {
		t.Error("another owner found it")
	}
}

func TestAFloodPushesOutOnlyItsOwn(t *testing.T) {
	s := New(1 << 20)
	keep(s, "modest", "mine", text(0, 100_000))
	for i := range 1000 {
		keep(s, "flood", fmt.Sprint(i), text(i, 200_000))
		if s.size > s.limit {
			t.Fatalf("the store has %d bytes", s.size)
		}
	}
	if !has(s, "modest", "mine") || !has(s, "flood", "999") || has(s, "flood", "0") {
		t.Error("the flood must lose its oldest, and nobody else anything")
	}
	if keep(s, "flood", "huge", text(0, 300_000)) || keep(New(0), "a", "any") {
		t.Error("something past the limit was kept")
	}
}

func TestWhatIsNotUsedForADayIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1 << 20)
		keep(s, "a", "used", text(1, 10))
		keep(s, "a", "idle", text(2, 10))
		time.Sleep(Lifetime - time.Hour)
		has(s, "a", "used")
		time.Sleep(2 * time.Hour)
		if !has(s, "a", "used") || has(s, "a", "idle") {
			t.Error("only what was used must be left")
		}
		time.Sleep(Lifetime + time.Hour)
		synctest.Wait()
		if s.size != 0 || len(s.accounts) != 0 || s.sweeping {
			t.Errorf("%d bytes are left", s.size)
		}
	})
}

package setting_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/storetest"
)

var days = setting.Definition[int]{Table: "days", Default: 90, ConfigKey: "keep_days"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func set(db *store.DB, s *setting.Setting[int], seen setting.Revision, value int) error {
	return setting.Apply(db, "ann", func(change *setting.Change) error {
		change.Log("days.update", "rows", "")
		return s.Set(change, seen, value)
	})
}

func wantKind(t *testing.T, err error, kind problem.Kind) {
	t.Helper()
	if p, ok := errors.AsType[*problem.Error](err); !ok || p.Kind != kind {
		t.Errorf("got %v, want a problem of kind %d", err, kind)
	}
}

// want checks the setting as it is in memory, and as it is stored.
func want(t *testing.T, db *store.DB, s *setting.Setting[int], value int, revision setting.Revision) {
	t.Helper()
	for _, got := range []setting.Current[int]{s.Get(), must(setting.Open(db, days, "k")).Get()} {
		if got.Value != value || got.Revision != revision {
			t.Errorf("got %+v, want %d at revision %s", got, value, revision)
		}
	}
}

func TestAValueItsRevisionAndItsEventAreOneTransaction(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	want(t, db, s, 90, setting.Unset)
	before := storetest.Commits(t, db)
	must(0, set(db, s, setting.Unset, 7))
	if commits := storetest.Commits(t, db) - before; commits != 1 {
		t.Errorf("it took %d transactions", commits)
	}
	want(t, db, s, 7, "1")
	if events := must(audit.Events(db, 0, 10)); len(events) != 1 || events[0].Actor != "ann" {
		t.Errorf("the log has %+v", events)
	}
}

func TestAChangeThatFailsLeavesNothing(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	failure := errors.New("no room")
	for name, rest := range map[string]func(*setting.Change) error{
		"a later check": func(change *setting.Change) error {
			change.Log("days.update", "rows", "")
			return failure
		},
		"a later write": func(change *setting.Change) error {
			change.Log("days.update", "rows", "")
			change.Write(func(*store.Tx) error { return failure })
			return nil
		},
		"no event": func(*setting.Change) error { return nil },
	} {
		err := setting.Apply(db, "ann", func(change *setting.Change) error {
			return errors.Join(s.Set(change, setting.Any, 7), rest(change))
		})
		if events := must(audit.Events(db, 0, 10)); err == nil || len(events) > 0 {
			t.Errorf("%s: got %v, and the log has %v", name, err, events)
		}
		want(t, db, s, 90, setting.Unset)
	}
}

func TestOfEditorsWhoSawTheSameRevisionOneWins(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Any, 1))
	var winners atomic.Int64
	var editors sync.WaitGroup
	for i := range 16 {
		editors.Go(func() {
			if err := set(db, s, "1", 100+i); err != nil {
				wantKind(t, err, problem.KindStale)
				return
			}
			winners.Add(1)
		})
	}
	editors.Wait()
	if winners.Load() != 1 || s.Get().Revision != "2" {
		t.Errorf("%d won, and the setting is %+v", winners.Load(), s.Get())
	}
}

func TestTheSameValueKeepsItsRevision(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Any, 7))
	must(0, set(db, s, "1", 7))
	want(t, db, s, 7, "1")
}

func TestARevisionIsNotUsedAgainAfterARemoval(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Any, 7))
	must(0, setting.ApplyUnaudited(db, func(change *setting.Change) error { return s.Reset(change, "1") }))
	want(t, db, s, 90, setting.Unset)
	s = must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Unset, 8))
	wantKind(t, set(db, s, "1", 9), problem.KindStale)
}

func TestTheFileOwnsWhatItDeclaresUntilItStops(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Any, 7))
	s.Declare(new(30))
	err := set(db, s, setting.Any, 8)
	wantKind(t, err, problem.KindConflict)
	if got := s.Get(); got.Value != 30 || got.Owner != setting.File || !strings.Contains(err.Error(), "keep_days") {
		t.Errorf("got %+v and %v", got, err)
	}
	s.Declare(nil)
	want(t, db, s, 7, "1")
}

func TestAValueFromBeforeRevisionsOpensWithOne(t *testing.T) {
	db := storetest.New(t)
	must(0, db.Update(func(tx *store.Tx) error { return days.Table.Put(tx, "k", 12) }))
	want(t, db, must(setting.Open(db, days, "k")), 12, "1")

	counted := days
	counted.FirstRevision = setting.Numbered
	s := must(setting.Open(db, counted, "k"))
	must(0, set(db, s, "12", 5))
	want(t, db, s, 5, "13")
}

func TestEditsInOneChangeBuildOnEachOther(t *testing.T) {
	db := storetest.New(t)
	s := must(setting.Open(db, days, "k"))
	must(0, set(db, s, setting.Any, 7))
	for _, c := range []struct {
		steps    []int
		value    int
		revision setting.Revision
	}{{[]int{1, 2}, 10, "2"}, {[]int{5, -5}, 10, "3"}} {
		must(0, setting.Apply(db, "ann", func(change *setting.Change) (err error) {
			change.Log("days.update", "rows", "")
			for _, step := range c.steps {
				err = errors.Join(err, s.Set(change, setting.Any, s.Pending(change)+step))
			}
			return err
		}))
		want(t, db, s, c.value, c.revision)
	}
}

package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func storeOfFormat(t *testing.T, format int) (db *DB, dir string) {
	dir = t.TempDir()
	db = mustOpen(t, dir)
	if err := db.Update(func(tx *Tx) error { return putFormat(tx, format) }); err != nil {
		t.Fatal(err)
	}
	return db, dir
}

func putNumber(key string) migration {
	return func(tx *Tx) error { return numbers.Put(tx, key, strings.Repeat(key, 100_000)) }
}

func wantState(t *testing.T, db *DB, format, records int) {
	t.Helper()
	got, formatErr := FormatOf(db)
	stored, loadErr := numbers.Load(db)
	if err := errors.Join(formatErr, loadErr); err != nil || got != format || len(stored) != records {
		t.Errorf("format %d with %d records, want format %d with %d: %v", got, len(stored), format, records, err)
	}
}

func TestEveryFormatHasAMigration(t *testing.T) {
	if len(migrations) != Format-1 {
		t.Errorf("there are %d migrations to reach format %d", len(migrations), Format)
	}
}

func TestTheStepsThatAStoreNeedsRunInOrderAfterOneBackup(t *testing.T) {
	db, _ := storeOfFormat(t, 2)
	var happened []string
	step := func(name string) migration {
		return func(*Tx) error {
			happened = append(happened, name)
			return nil
		}
	}
	for range 2 {
		err := migrate(db, []migration{step("to 2"), step("to 3"), step("to 4")}, func(format int) error {
			happened = append(happened, fmt.Sprint("backup of ", format))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"backup of 2", "to 3", "to 4"}; !slices.Equal(happened, want) {
		t.Errorf("got %q, want %q", happened, want)
	}
	wantState(t, db, 4, 0)
}

func TestAMigrationThatFailsLeavesTheStoreWhollyOld(t *testing.T) {
	backedUp := func(int) error { return nil }
	for want, fail := range map[string]func(*DB) error{
		"backed up first, but no room": func(db *DB) error {
			return migrate(db, []migration{putNumber("a")}, func(int) error { return errors.New("no room") })
		},
		"its disk is full": func(db *DB) error {
			return migrate(db, []migration{putNumber("a"), func(*Tx) error { return syscall.ENOSPC }}, backedUp)
		},
		"a broken page": func(db *DB) error {
			return migrate(db, []migration{putNumber("a"), func(*Tx) error { panic("a broken page") }}, backedUp)
		},
		"maximum size": func(db *DB) error { // The commit itself fails.
			db.MaxSize = 1
			db.AllocSize = 0
			defer func() { db.MaxSize = 0 }()
			return migrate(db, []migration{putNumber(strings.Repeat("a", 200))}, backedUp)
		},
	} {
		db, _ := storeOfFormat(t, 1)
		if err := fail(db); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "the store is unchanged") {
			t.Errorf("got %v, want %q", err, want)
		}
		wantState(t, db, 1, 0)
		if err := migrate(db, []migration{putNumber("a")}, backedUp); err != nil {
			t.Fatal(err)
		}
		wantState(t, db, 2, 1)
	}
}

func TestACrashBetweenStepsLeavesTheStoreWhollyOld(t *testing.T) {
	db, dir := storeOfFormat(t, 1)
	crashed := t.TempDir()
	copyFile := func(*Tx) error {
		data, err := os.ReadFile(Path(dir))
		return errors.Join(err, os.WriteFile(Path(crashed), data, 0o600))
	}
	if err := migrate(db, []migration{putNumber("a"), copyFile}, func(int) error { return nil }); err != nil {
		t.Fatal(err)
	}
	wantState(t, mustOpen(t, crashed), 1, 0)
}

func TestARowFromTheFutureDoesNotSetTheTrustedTime(t *testing.T) {
	db, _ := storeOfFormat(t, 1)
	now := time.Now()
	nextYear := now.AddDate(1, 0, 0)
	err := db.Update(func(tx *Tx) (err error) {
		for _, admitted := range []time.Time{now.Add(-9 * day), now.Add(-day), nextYear} {
			id := binary.BigEndian.AppendUint64(nil, uint64(admitted.UnixNano()))
			err = errors.Join(err, Table[string]("rows").Put(tx, string(id)+"rand", ""))
		}
		return err
	})
	if err := errors.Join(err, Migrate(db, func(int) error { return nil })); err != nil {
		t.Fatal(err)
	}
	if got := expiryTime(t, db, nextYear); !got.Equal(now.Add(-day + smallStep)) {
		t.Errorf("things expire by %v, want about the time of the newest row that is not in the future", got)
	}
}

package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
)

const notes store.Table[string] = "notes"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func put(t *testing.T, db *store.DB, key, text string) {
	t.Helper()
	if err := db.Update(func(tx *store.Tx) error { return notes.Put(tx, key, text) }); err != nil {
		t.Fatal(err)
	}
}

func fileOf(t *testing.T, data []byte) *os.File {
	path := filepath.Join(t.TempDir(), "copy")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(os.Open(path))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func notesIn(dir string) map[string]string {
	db := must(store.Read(dir))
	defer db.Close()
	return must(notes.Load(db))
}

func archiveOf(t *testing.T, db *store.DB) []byte {
	var out bytes.Buffer
	if err := Write(t.Context(), &out, db); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestCommitsGoOnDuringABackupAndAreNotInIt(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	put(t, db, "before", strings.Repeat("x", 1<<20))
	var out bytes.Buffer
	err := Write(t.Context(), writerFunc(func(p []byte) (int, error) {
		put(t, db, "during", strings.Repeat("y", 4<<20)) // grows the file
		return out.Write(p)
	}), db)
	if err != nil {
		t.Fatal(err)
	}
	must(Restore(dir, time.Now(), fileOf(t, out.Bytes())))
	if got := notesIn(dir); len(got) != 1 || len(got["before"]) != 1<<20 {
		t.Errorf("%d notes", len(got))
	}
}

func TestARestoreKeepsWhatItReplacesAndTakesABareStore(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	put(t, db, "note", "old")
	must(Restore(dir, time.Now(), fileOf(t, archiveOf(t, db))))
	put(t, db, "note", "new")
	restored := must(Restore(dir, time.Now(), fileOf(t, archiveOf(t, db))))
	if notesIn(dir)["note"] != "new" {
		t.Error("the backup is not in place")
	}
	must(Restore(dir, time.Now().Add(time.Second), must(os.Open(restored[0].Was))))
	if notesIn(dir)["note"] != "old" {
		t.Error("the restore could not be undone")
	}
}

func TestABadBackupChangesNothing(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	put(t, db, "note", "kept")
	good := archiveOf(t, db)
	must(Restore(dir, time.Now(), fileOf(t, good)))
	holding := func(name string) []byte {
		var out bytes.Buffer
		_ = archive(&out, func(w *tar.Writer) error { return w.WriteHeader(header(name, 0)) })
		return out.Bytes()
	}
	flipped := bytes.Clone(good)
	flipped[len(flipped)-2] ^= 1
	for name, sources := range map[string][][]byte{
		"empty": {nil}, "text": {bytes.Repeat([]byte("hello\n"), 5000)}, "cut short": {good[:len(good)/2]}, "a wrong checksum": {flipped},
		"another archive": {holding("../launchpad.db")}, "an empty store": {holding(store.FileName)}, "two stores": {good, good},
		"good keys with a bad store": {holding("ca.key"), flipped},
	} {
		var files []*os.File
		for _, data := range sources {
			files = append(files, fileOf(t, data))
		}
		if _, err := Restore(dir, time.Now(), files...); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
			t.Errorf("%s: %v", name, err)
		}
		if entries := must(os.ReadDir(dir)); len(entries) != 1 || notesIn(dir)["note"] != "kept" {
			t.Errorf("%s left %v", name, entries)
		}
	}
	if _, err := Restore(filepath.Dir(db.Path()), time.Now(), fileOf(t, good)); !errors.Is(err, store.ErrInUse) {
		t.Errorf("under a daemon: %v", err)
	}
}

func TestADamagedStorePushesNoGoodBackupOut(t *testing.T) {
	db := storetest.New(t)
	put(t, db, "note", "needle"+strings.Repeat(".", 2000))
	manager := NewManager(db, Settings{Dir: t.TempDir(), Keep: 1})
	good := must(manager.Create(t.Context(), time.Now()))
	page := bytes.Index(must(os.ReadFile(db.Path())), []byte("needle")) &^ (os.Getpagesize() - 1)
	must(must(os.OpenFile(db.Path(), os.O_WRONLY, 0)).WriteAt(make([]byte, 64), int64(page)))
	_, err := manager.Create(t.Context(), time.Now().Add(time.Hour))
	if status := manager.Status(); err == nil || !strings.Contains(status.Error, "damaged") || len(status.Files) != 1 || status.Files[0] != good {
		t.Errorf("%v: %+v", err, status)
	}
}

func TestTheScheduleKeepsItsCountAndItsPaceOverRestarts(t *testing.T) {
	db, settings := storetest.New(t), Settings{Dir: t.TempDir(), Every: 24 * time.Hour, Keep: 3}
	for _, name := range []string{"launchpad-mine.tar.zst", ".launchpad-20000101T000000.000Z.tar.zst123"} {
		must(os.Create(filepath.Join(settings.Dir, name))).Close()
	}
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		for range 20 {
			ctx, stop := context.WithTimeout(t.Context(), 7*time.Hour)
			NewManager(db, settings).Run(ctx, slog.New(slog.DiscardHandler))
			stop()
		}
		files := must(List(settings.Dir))
		if len(files) != 3 || files[0].Time.Sub(began) != 5*24*time.Hour+pause || files[0].Time.Sub(files[1].Time) != 24*time.Hour {
			t.Errorf("got %+v", files)
		}
	})
	if entries := must(os.ReadDir(settings.Dir)); len(entries) != 4 {
		t.Errorf("the operator's file should stay and the draft go: %v", entries)
	}
	if err := settings.CheckNotLost(t.TempDir()); err == nil || !strings.Contains(err.Error(), "launchpad backup restore") {
		t.Errorf("a store that is gone: %v", err)
	}
}

func TestASnapshotLeavesNoFile(t *testing.T) {
	settings := Settings{Dir: t.TempDir(), Keep: 1}
	file := must(NewManager(storetest.New(t), settings).Snapshot(t.Context()))
	defer file.Close()
	if entries := must(os.ReadDir(settings.Dir)); len(entries) > 0 || !bytes.HasPrefix(must(io.ReadAll(file)), zstdMagic) {
		t.Errorf("left %v", entries)
	}
}

func TestBackupsFromAWrongClockDoNotKeepTheirPlaces(t *testing.T) {
	settings, now := Settings{Dir: t.TempDir(), Keep: 2}, time.Now()
	manager := NewManager(storetest.New(t), settings)
	for _, days := range []int{365, 366, 0, 1} {
		must(manager.Create(t.Context(), now.AddDate(0, 0, days)))
	}
	if files := must(List(settings.Dir)); len(files) != 2 || files[0].Time.After(now.AddDate(0, 0, 1)) {
		t.Errorf("got %+v", files)
	}
}

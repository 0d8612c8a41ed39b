package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func mustOpen(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func wantRefusal(t *testing.T, dir, want string) {
	t.Helper()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
		t.Fatalf("got %v, want an error that names %s and says %q", err, dir, want)
	}
}

func TestASecondOpenIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	mustOpen(t, dir)
	wantRefusal(t, dir, "in use by another launchpad")
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	if err := db.Update(func(tx *Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("99")) }); err != nil {
		t.Fatal(err)
	}
	_ = db.Close()
	wantRefusal(t, dir, "format 99")
}

func TestADamagedStoreIsRefusedAndLeftAlone(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"header":    func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"pages":     func(data []byte) []byte { return append(data[:8192:8192], bytes.Repeat([]byte{0xAB}, 1<<16)...) },
		"cut short": func(data []byte) []byte { return data[:8192] },
		"one page":  func(data []byte) []byte { return data[:4096] },
		"emptied":   func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			_ = mustOpen(t, dir).Close()
			path := filepath.Join(dir, FileName)
			data, _ := os.ReadFile(path)
			data = damage(data)
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			wantRefusal(t, dir, "damaged")
			if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestRecordsSurviveReopening(t *testing.T) {
	const table Table[[]int] = "numbers"
	dir := t.TempDir()
	db := mustOpen(t, dir)
	err := db.Update(func(tx *Tx) error {
		_, _ = table.Put(tx, "kept", []int{1, 2}), table.Put(tx, "gone", nil)
		return table.Delete(tx, "gone")
	})
	if err != nil {
		t.Fatal(err)
	}
	_ = db.Close()
	if got, err := table.Load(mustOpen(t, dir)); err != nil || len(got) != 1 || got["kept"][1] != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}

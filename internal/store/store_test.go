package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

const numbers Table[string] = "numbers"

// filled returns a state directory whose store once had count records, and keeps every tenth.
func filled(t *testing.T, count int) string {
	t.Helper()
	dir := t.TempDir()
	db := mustOpen(t, dir)
	for _, keep := range []func(int) bool{func(int) bool { return true }, func(i int) bool { return i%10 == 0 }} {
		if err := db.Update(func(tx *Tx) (err error) {
			for i := range count {
				if key := fmt.Sprintf("%06d", i); keep(i) {
					err = errors.Join(err, numbers.Put(tx, key, "record "+key+strings.Repeat(".", 200)))
				} else {
					err = errors.Join(err, numbers.Delete(tx, key))
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	_ = db.Close()
	return dir
}

func TestDamageDeepInsideIsFoundAtOpen(t *testing.T) {
	for name, fill := range map[string]byte{"zeroed": 0, "overwritten": 0xAB} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t, 5000)
			data, _ := os.ReadFile(Path(dir))
			size := os.Getpagesize()
			for page := range slices.Chunk(data, size) {
				if bytes.Contains(page, []byte("record 002500")) {
					copy(page, bytes.Repeat([]byte{fill}, size))
				}
			}
			if err := os.WriteFile(Path(dir), data, 0o600); err != nil {
				t.Fatal(err)
			}
			wantRefusal(t, dir, "launchpad backup restore")
			if _, _, err := Compact(dir, ""); !errors.Is(err, ErrDamaged) {
				t.Errorf("compaction: %v", err)
			}
			if after, _ := os.ReadFile(Path(dir)); !bytes.Equal(after, data) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestCompactionShrinksTheFileAndKeepsEveryRecord(t *testing.T) {
	for name, scratch := range map[string]string{"beside it": "", "elsewhere": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t, 5000)
			before, after, err := Compact(dir, scratch)
			if info, _ := os.Stat(Path(dir)); err != nil || after > before/5 || info.Size() != after {
				t.Fatalf("from %d to %d bytes, with %d on disk: %v", before, after, info.Size(), err)
			}
			if left, _ := filepath.Glob(filepath.Join(cmp.Or(scratch, dir), "*compact*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			if records, err := numbers.Load(mustOpen(t, dir)); err != nil || len(records) != 500 || !strings.HasPrefix(records["004990"], "record 004990") {
				t.Errorf("%d records: %v", len(records), err)
			}
			if _, _, err := Compact(dir, scratch); !errors.Is(err, ErrInUse) {
				t.Errorf("while it is open: %v", err)
			}
		})
	}
}

func TestTheStoreIsReadAhead(t *testing.T) {
	dir := t.TempDir()
	mustOpen(t, dir)
	maps, err := os.ReadFile("/proc/self/smaps")
	_, mapping, _ := strings.Cut(string(maps), Path(dir))
	_, flags, found := strings.Cut(mapping, "VmFlags:")
	flags, _, _ = strings.Cut(flags, "\n")
	if !found || slices.Contains(strings.Fields(flags), "rr") {
		t.Errorf("the map's flags are %q, %v", flags, err)
	}
}

package process

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOnlyAbandonedCacheFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	began := time.Now()
	for _, name := range []string{"dead.mmap", "dead.mmap.1", "headless.mmap.2", "mapped.mmap", "mapped.mmap.1", "older.mmap", "other.txt"} {
		must(os.WriteFile(filepath.Join(dir, name), make([]byte, 4096), 0o600))
	}
	must(os.Chtimes(filepath.Join(dir, "older.mmap"), began, began.Add(-time.Hour)))
	// A living engine may have closed its file, and kept only the mapping.
	file, err := os.OpenFile(filepath.Join(dir, "mapped.mmap"), os.O_RDWR, 0)
	must(err)
	mapping, err := unix.Mmap(int(file.Fd()), 0, 4096, unix.PROT_WRITE, unix.MAP_SHARED)
	must(err)
	must(file.Close())

	removed := removeAbandoned(filepath.Join(dir, "*.mmap"), began)

	must(unix.Munmap(mapping))
	for i, path := range removed {
		removed[i] = filepath.Base(path)
	}
	if !slices.Equal(removed, []string{"dead.mmap", "dead.mmap.1", "headless.mmap.2"}) {
		t.Errorf("removed %q", removed)
	}
}

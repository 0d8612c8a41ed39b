// Package disk tells how much room a file system has, syncs directories, and clears drafts from them.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Space is a file system's size, and what of it an ordinary user can still fill.
type Space struct {
	FreeBytes  int64 `json:"free_bytes"`
	TotalBytes int64 `json:"total_bytes"`
}

// At reads the file system that holds path.
func At(path string) (Space, error) {
	var s syscall.Statfs_t
	if err := syscall.Statfs(path, &s); err != nil {
		return Space{}, fmt.Errorf("read the free space of %s: %w", path, err)
	}
	return Space{int64(s.Bavail) * s.Bsize, int64(s.Blocks) * s.Bsize}, nil
}

// Reserve is what upkeep leaves free for the ledger: 1 GiB, or a tenth of a small disk.
func (s Space) Reserve() int64 { return min(1<<30, s.TotalBytes/10) }

// Sync makes the names in dir survive a power cut.
func Sync(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Sweep deletes the drafts in dir that an interrupted run left. What it cannot delete waits for the next.
func Sweep(dir, pattern string) {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // Only a malformed pattern is an error, and callers pass constants.
	for _, name := range names {
		_ = os.RemoveAll(filepath.Join(dir, name))
	}
}

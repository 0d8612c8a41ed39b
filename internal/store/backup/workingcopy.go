package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"launchpad/internal/store"
)

const (
	workingCopyPattern = ".launchpad-copy-*"
	// bytesPerSync is how much a backup writes between syncs, and gives back to the disk at once.
	bytesPerSync = 4 << 20
)

// A workingCopy is an uncompressed copy of the store, in a file that has no name.
// A backup needs one because a copy of a store that takes commits is not written in order.
type workingCopy struct {
	*os.File
	size int64
}

// newWorkingCopy copies db into dir, and checks the copy.
func newWorkingCopy(ctx context.Context, db *store.DB, dir string) (*workingCopy, error) {
	file, err := os.CreateTemp(dir, workingCopyPattern)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	size, err := copyAndCheck(ctx, file, db)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &workingCopy{file, size}, nil
}

func copyAndCheck(ctx context.Context, file *os.File, db *store.DB) (size int64, err error) {
	if err := store.Copy(ctx, &syncingFile{file: file}, db); err != nil {
		return 0, fmt.Errorf("copy %s: %w", db.Path(), err)
	}
	if err := store.Verify(file.Name()); err != nil {
		return 0, fmt.Errorf("%s: %w", db.Path(), err)
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// moveTo writes the copy to w. It frees each part's room once that is written, so
// that the copy and its archive together take no more of the disk than the copy did.
func (c *workingCopy) moveTo(w io.Writer) error {
	for offset := int64(0); offset < c.size; offset += bytesPerSync {
		if _, err := io.Copy(w, io.NewSectionReader(c, offset, bytesPerSync)); err != nil {
			return err
		}
		// On a file system that cannot do this, the room is freed when the copy is closed.
		_ = unix.Fallocate(int(c.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, bytesPerSync)
	}
	return nil
}

// A syncingFile syncs as it is written, so that no commit's own sync waits behind gigabytes of a backup.
type syncingFile struct {
	file     *os.File
	unsynced int
}

func (f *syncingFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err != nil {
		return n, err
	}
	return n, f.syncIfDue(n)
}

func (f *syncingFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	if err != nil {
		return n, err
	}
	return n, f.syncIfDue(n)
}

func (f *syncingFile) Truncate(size int64) error { return f.file.Truncate(size) }

func (f *syncingFile) syncIfDue(written int) error {
	f.unsynced += written
	if f.unsynced < bytesPerSync {
		return nil
	}
	f.unsynced = 0
	return f.file.Sync()
}

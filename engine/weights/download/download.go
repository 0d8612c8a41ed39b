// Package download fetches large files so that a file with its final name is
// always whole: it resumes, retries, and verifies before it renames.
package download

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"launchpad/internal/base/disk"
	"launchpad/internal/base/words"
)

const (
	stallTimeout = 2 * time.Minute
	// spareBytes stay free, because the ledger shares the disk.
	spareBytes = 256 << 20
)

// File is one thing to fetch.
type File struct {
	URL, Path string
	// Token is sent as a bearer token, but not to other sites on redirects.
	Token string
	Size  int64
	// Sum is the file's SHA-256 or, when 40 digits long, its Git blob id, in hex.
	Sum string
}

// errWrongSum is wrapped when a file arrived whole, but is not the one that was listed.
var errWrongSum = errors.New("its checksum is wrong")

// All fetches the files that are not there yet, which must share a file system.
// It reports the bytes present of all of them. The caller keeps other writers away.
func All(ctx context.Context, files []File, progress func(done, total int64)) error {
	var total, missing int64
	for _, f := range files {
		total += f.Size
		missing += max(0, f.Size-max(sizeOf(f.Path), sizeOf(f.part()), 0))
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o750); err != nil {
			return err
		}
	}
	if missing > 0 {
		if err := CheckSpace(filepath.Dir(files[0].Path), missing); err != nil {
			return err
		}
	}
	var done int64
	for _, f := range files {
		if err := f.fetch(ctx, func(n int64) { progress(done+n, total) }); err != nil {
			return fmt.Errorf("download %s: %w", filepath.Base(f.Path), err)
		}
		done += f.Size
	}
	return nil
}

// CheckSpace refuses to go on when writing size bytes would fill dir's disk.
func CheckSpace(dir string, size int64) error {
	space, err := disk.At(dir)
	if err != nil {
		return fmt.Errorf("measure free space in %s: %w", dir, err)
	}
	free := uint64(space.FreeBytes)
	need := uint64(size) + spareBytes
	if free < need {
		return fmt.Errorf("not enough disk space in %s: %s needed, %s free", dir, words.Bytes(need), words.Bytes(free))
	}
	return nil
}

// part returns the name that the file has until it is whole.
func (f File) part() string { return f.Path + ".part" }

func (f File) fetch(ctx context.Context, progress func(int64)) error {
	if sizeOf(f.Path) == f.Size {
		return nil
	}
	var pace backoff
	furthest := max(sizeOf(f.part()), 0)
	hadWrongSum := false
	for {
		err := f.resume(ctx, progress)
		if err == nil {
			err = f.finish()
		}
		// One wrong sum may come from a damaged part. A second says that the server's copy is wrong.
		hasWrongSum := errors.Is(err, errWrongSum)
		if err == nil || hasWrongSum && hadWrongSum {
			return err
		}
		hadWrongSum = hadWrongSum || hasWrongSum
		if size := sizeOf(f.part()); size > furthest {
			furthest = size
			pace = backoff{underWay: true}
		}
		if err := pace.wait(ctx, err); err != nil {
			return err
		}
	}
}

// finish gives the part its final name, or deletes it if it is not the file.
func (f File) finish() error {
	part, err := os.Open(f.part())
	if err != nil {
		return err
	}
	defer part.Close()
	h := sha256.New()
	if len(f.Sum) == 2*sha1.Size {
		h = sha1.New()
		fmt.Fprintf(h, "blob %d\x00", f.Size)
	}
	if _, err := io.Copy(h, part); err != nil {
		return err
	}
	if sum := hex.EncodeToString(h.Sum(nil)); sum != f.Sum {
		return errors.Join(fmt.Errorf("%w: %s, not %s", errWrongSum, sum, f.Sum), os.Remove(f.part()))
	}
	if err := part.Sync(); err != nil {
		return err
	}
	return os.Rename(f.part(), f.Path)
}

// sizeOf returns -1 for a file that does not exist.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

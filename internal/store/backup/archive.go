// Package backup copies the store while it is in use, keeps such copies on a
// schedule, and restores them.
//
// A backup is a tar archive, compressed with zstd, of the store alone. The
// files that hold private keys have an archive of their own, so that a backup
// which leaks gives away neither a provider's key nor the CA.
package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"

	"launchpad/internal/app/certs"
	"launchpad/internal/provider"
	"launchpad/internal/store"
)

// keyFiles are the secrets that lie beside the store.
var keyFiles = []string{provider.KeyFile, certs.KeyFile, certs.CertFile}

// Write archives the store as it is at one moment, and fails if it is damaged. Commits go on
// meanwhile. Unless db is open only for reading, its directory needs room for a copy of it.
func Write(ctx context.Context, w io.Writer, db *store.DB) error {
	return writeVia(ctx, w, db, filepath.Dir(db.Path()))
}

// writeVia is Write with the working copy in scratchDir.
func writeVia(ctx context.Context, w io.Writer, db *store.DB, scratchDir string) error {
	w = cancelableWriter{ctx, w}
	if db.IsReadOnly() {
		return writeStopped(w, db)
	}
	copied, err := newWorkingCopy(ctx, db, scratchDir)
	if err != nil {
		return err
	}
	defer copied.Close()
	return archive(w, func(out *tar.Writer) error {
		if err := out.WriteHeader(header(store.FileName, copied.size)); err != nil {
			return err
		}
		return copied.moveTo(out)
	})
}

// writeStopped archives a store that takes no commits, for which one long transaction does no harm.
func writeStopped(w io.Writer, db *store.DB) error {
	return archive(w, func(out *tar.Writer) error {
		return db.View(func(tx *store.Tx) error {
			if err := out.WriteHeader(header(store.FileName, tx.Size())); err != nil {
				return err
			}
			if _, err := tx.WriteTo(out); err != nil {
				return err
			}
			// The check comes second, because the copy has brought the file into memory.
			if err := store.Check(tx); err != nil {
				return fmt.Errorf("%s: %w", db.Path(), err)
			}
			return nil
		})
	})
}

// WriteKeys archives those of the key files that stateDir has, and returns their names.
func WriteKeys(w io.Writer, stateDir string) (names []string, err error) {
	err = archive(w, func(out *tar.Writer) error {
		for _, name := range keyFiles {
			data, err := os.ReadFile(filepath.Join(stateDir, name))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return err
			}
			if err := out.WriteHeader(header(name, int64(len(data)))); err != nil {
				return err
			}
			if _, err := out.Write(data); err != nil {
				return err
			}
			names = append(names, name)
		}
		if len(names) == 0 {
			return fmt.Errorf("%s has no key files yet; they are made with the first provider's key, and with the CA", stateDir)
		}
		return nil
	})
	return names, err
}

func archive(w io.Writer, fill func(*tar.Writer) error) error {
	packed, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	out := tar.NewWriter(packed)
	if err := fill(out); err != nil {
		return err
	}
	return errors.Join(out.Close(), packed.Close())
}

func header(name string, size int64) *tar.Header {
	return &tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: time.Now().Truncate(time.Second)}
}

// A cancelableWriter fails once its context has ended, so that a shutdown can end a long copy.
type cancelableWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w cancelableWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}

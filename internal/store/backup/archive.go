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

// Write archives the store as it is at one moment, and fails if it is damaged.
// Commits go on meanwhile but cannot use freed pages again, so w must be quick.
func Write(ctx context.Context, w io.Writer, db *store.DB) error {
	return archive(stoppable{ctx, w}, func(out *tar.Writer) error {
		return db.View(func(tx *store.Tx) error {
			if err := out.WriteHeader(header(store.FileName, tx.Size())); err != nil {
				return err
			}
			if _, err := tx.WriteTo(out); err != nil {
				return err
			}
			if err := store.Check(tx); err != nil { // second, as the copy has brought the file into memory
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
			} else if err != nil {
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

// stoppable lets a shutdown end a long copy.
type stoppable struct {
	ctx context.Context
	io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Writer.Write(p)
}

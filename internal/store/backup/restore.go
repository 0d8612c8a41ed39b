package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/klauspost/compress/zstd"

	"launchpad/internal/base/disk"
	"launchpad/internal/store"
)

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// Restored is a file that a restore put in place.
type Restored struct {
	Path string
	Was  string // where the file that it replaced is now, if there was one
}

// Restore puts the contents of archives, or a bare copy of a store, into a state
// directory that no daemon has. Nothing changes until all of them have been read
// and checked, and what they replace is kept under another name.
func Restore(stateDir string, now time.Time, sources ...*os.File) (restored []Restored, err error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	release, err := store.Lock(stateDir)
	if err != nil {
		return nil, err
	}
	defer release()
	const stagePattern = ".restoring-*"
	disk.Sweep(stateDir, stagePattern)
	stage, err := os.MkdirTemp(stateDir, stagePattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	for _, source := range sources {
		err := unpack(source, stage)
		switch {
		case errors.Is(err, syscall.EISDIR):
			err = errors.New("it is a directory, and not one backup in it")
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("it is cut short")
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be restored: %w; nothing was changed", source.Name(), err)
		}
	}
	for _, name := range append(slices.Clone(keyFiles), store.FileName) {
		staged, r := filepath.Join(stage, name), Restored{Path: filepath.Join(stateDir, name)}
		if _, err := os.Stat(staged); err != nil {
			continue // no archive had it
		}
		r.Was = r.Path + now.UTC().Format(".before-20060102T150405.000Z")
		if err := os.Link(r.Path, r.Was); errors.Is(err, fs.ErrNotExist) {
			r.Was = ""
		} else if err != nil {
			return restored, err
		}
		if err := os.Rename(staged, r.Path); err != nil {
			return restored, err
		}
		restored = append(restored, r)
	}
	return restored, disk.Sync(stateDir)
}

func unpack(source io.Reader, stage string) error {
	in := bufio.NewReader(source)
	if start, _ := in.Peek(len(zstdMagic)); !bytes.Equal(start, zstdMagic) {
		err := extract(in, stage, store.FileName)
		if errors.Is(err, store.ErrDamaged) {
			return fmt.Errorf("it is no .tar.zst backup, and as a store %w", err)
		}
		return err
	}
	unpacked, err := zstd.NewReader(in)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	for archive, count := tar.NewReader(unpacked), 0; ; count++ {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return errors.New("it holds no file")
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, unpacked) // the checksum comes last
			return err
		case err != nil:
			return err
		case member.Name != store.FileName && !slices.Contains(keyFiles, member.Name):
			return fmt.Errorf("it holds %.80q, so it is no Launchpad backup", member.Name)
		}
		if err := extract(archive, stage, member.Name); err != nil {
			return err
		}
	}
}

func extract(from io.Reader, stage, name string) error {
	file, err := os.OpenFile(filepath.Join(stage, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it holds a second %s; name one backup, and at most one archive of keys", name)
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil || name != store.FileName {
		return err
	}
	return store.Verify(file.Name())
}

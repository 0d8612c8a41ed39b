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

	"github.com/klauspost/compress/zstd"

	"launchpad/internal/store"
)

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// unpack puts the files of an archive, or a bare store, into the directory stage.
func unpack(source io.Reader, stage string) error {
	in := bufio.NewReader(source)
	if start, _ := in.Peek(len(zstdMagic)); bytes.Equal(start, zstdMagic) {
		return unpackArchive(in, stage)
	}
	err := extract(in, stage, store.FileName)
	if errors.Is(err, store.ErrDamaged) {
		return fmt.Errorf("it is no .tar.zst backup, and as a store %w", err)
	}
	return err
}

func unpackArchive(source io.Reader, stage string) error {
	unpacked, err := zstd.NewReader(source)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	archive := tar.NewReader(unpacked)
	for count := 0; ; count++ {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return errors.New("it holds no file")
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, unpacked) // The checksum comes last.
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

// extract writes one file into stage, and checks it if it is the store.
func extract(from io.Reader, stage, name string) error {
	file, err := os.OpenFile(filepath.Join(stage, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it holds a second %s; name one backup, and at most one archive of keys", name)
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if name == store.FileName {
		return store.Verify(file.Name())
	}
	return nil
}

package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"launchpad/internal/base/disk"
	"launchpad/internal/store"
)

const stagePattern = ".restoring-*"

// Restored is a file that a restore put in place.
type Restored struct {
	Path string
	// Was is where the file that it replaced is now, if there was one.
	Was string
	// Revocations is set only for the store.
	Revocations *Revocations
}

// Restore puts the contents of archives, or a bare copy of a store, into a state
// directory that no daemon has. Nothing changes until all of them have been read
// and checked, and what they replace is kept under another name. Access that was
// taken away in the replaced store is taken away in the restored one too.
func Restore(stateDir string, now time.Time, sources ...*os.File) ([]Restored, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	replaced, err := store.Lock(stateDir)
	if err != nil {
		return nil, err
	}
	defer replaced.Release()
	disk.Sweep(stateDir, stagePattern)
	stage, err := os.MkdirTemp(stateDir, stagePattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	for _, source := range sources {
		if err := unpack(source, stage); err != nil {
			return nil, fmt.Errorf("%s cannot be restored: %w; nothing was changed", source.Name(), explainUnpacking(err))
		}
	}
	var revocations *Revocations
	if exists(store.Path(stage)) {
		revocations, err = carryRevocations(replaced, store.Path(stage), stateDir)
		if err != nil {
			return nil, fmt.Errorf("carry revocations over to the backup: %w; nothing was changed", err)
		}
	}
	return install(stage, stateDir, now, revocations)
}

func explainUnpacking(err error) error {
	switch {
	case errors.Is(err, syscall.EISDIR):
		return errors.New("it is a directory, and not one backup in it")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	default:
		return err
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// install moves the staged files into stateDir. The store goes last, because a daemon can start once it is there.
func install(stage, stateDir string, now time.Time, revocations *Revocations) (restored []Restored, err error) {
	for _, name := range append(slices.Clone(keyFiles), store.FileName) {
		staged := filepath.Join(stage, name)
		if !exists(staged) {
			continue
		}
		file := Restored{Path: filepath.Join(stateDir, name)}
		if name == store.FileName {
			file.Revocations = revocations
		}
		file.Was, err = keepOld(file.Path, now)
		if err != nil {
			return restored, err
		}
		if err := os.Rename(staged, file.Path); err != nil {
			return restored, err
		}
		restored = append(restored, file)
	}
	return restored, disk.Sync(stateDir)
}

// keepOld gives the file at path a second name and returns it, or "" if there is no such file.
func keepOld(path string, now time.Time) (string, error) {
	kept := path + now.UTC().Format(".before-20060102T150405.000Z")
	err := os.Link(path, kept)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return kept, err
}

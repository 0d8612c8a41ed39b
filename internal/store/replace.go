package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Locked is a store that is about to be replaced. It may be damaged, or missing.
type Locked struct {
	file *os.File // file is nil if there is no store.
}

// Lock keeps daemons out of dir until Release, whatever state its store is in.
func Lock(dir string) (*Locked, error) {
	file, err := os.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return &Locked{}, nil
	}
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil || !isAt(file, Path(dir)) {
		_ = file.Close()
		return nil, explain(dir, ErrInUse)
	}
	return &Locked{file}, nil
}

// Release lets daemons in again.
func (l *Locked) Release() {
	if l.file != nil {
		_ = unlock(l.file)
		_ = l.file.Close()
	}
}

func unlock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// Salvage lets read take what it can from the store. Nothing is checked
// beforehand, so damage is an error only if it is on a page that read needs.
func (l *Locked) Salvage(read func(*DB) error) error {
	if l.file == nil {
		return errors.New("there was no store here")
	}
	return guard(func() error {
		db, err := bolt.Open(l.file.Name(), 0o600, &bolt.Options{ReadOnly: true, Timeout: time.Second, OpenFile: l.duplicate})
		if err != nil {
			return damaged(err)
		}
		defer db.Close()
		if err := db.View(refuseNewerFormat); err != nil {
			return err
		}
		return read(wrap(db))
	})
}

// duplicate gives bbolt a descriptor that shares our lock, for which any other would wait.
func (l *Locked) duplicate(name string, _ int, _ os.FileMode) (*os.File, error) {
	descriptor, err := syscall.Dup(int(l.file.Fd()))
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

func refuseNewerFormat(tx *Tx) error {
	format, err := storedFormat(tx)
	if err != nil {
		return err
	}
	if format > Format {
		return fmt.Errorf("it has format %d and this build reads up to %d", format, Format)
	}
	return nil
}

// Edit opens the store file at path for change, and closes it again. The file keeps its format.
func Edit(path string, change func(*DB) error) error {
	db, err := open(path, false)
	if err != nil {
		return err
	}
	return errors.Join(change(db), db.Close())
}

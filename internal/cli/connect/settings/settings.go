// Package settings changes keys in other programs' JSON and TOML files, and leaves every other byte as it was.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/natefinch/atomic"
	"github.com/tidwall/gjson"
)

const (
	maxFile       = 8 << 20
	byteOrderMark = "\uFEFF"
	private       = 0o600
)

// Edit gives the key at a path a string or an int64, or in JSON any value. With a nil Value it takes the key out.
type Edit struct {
	Path  []string
	Value any
	// derive gives the Value, if it is not nil.
	derive func(file gjson.Result) any
}

// Derive returns the Edit whose value follows from what a StrictJSON file holds by then.
func Derive(value func(file gjson.Result) any, path ...string) Edit {
	return Edit{Path: path, derive: value}
}

// Unchanged is the derived value that leaves a key as it is.
var Unchanged any = unchanged{}

type unchanged struct{}

// Set returns the Edit that gives the key at path a value.
func Set(value any, path ...string) Edit { return Edit{Path: path, Value: value} }

// Format is a kind of file.
type Format struct {
	// Comment is what begins a line of comment.
	Comment string
	edit    func(text []byte, newline string, e Edit) ([]byte, error)
}

// Apply returns a file's content with the edits made. It refuses content that is broken.
func (f Format) Apply(content []byte, edits []Edit) (_ []byte, err error) {
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	text, hadMark := bytes.CutPrefix(content, []byte(byteOrderMark))
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	for _, e := range edits {
		if e.derive != nil {
			e.Value = e.derive(gjson.ParseBytes(text))
		}
		if _, skipped := e.Value.(unchanged); skipped {
			continue
		}
		text, err = f.edit(text, newline, e)
		if err != nil {
			return nil, err
		}
	}
	if hadMark {
		text = append([]byte(byteOrderMark), text...)
	}
	return text, nil
}

// Update edits a file, or makes it, in one step, and leaves it readable by its owner alone.
// If that changes what it held, that is kept in a new file, whose path is returned.
func Update(path string, f Format, edits []Edit) (backup string, err error) {
	path, err = followLinks(path)
	if err != nil {
		return "", err
	}
	before, err := read(path)
	if err != nil {
		return "", err
	}
	after, err := f.Apply(before, edits)
	if err != nil {
		return "", fmt.Errorf("%s was left as it is: %w", path, err)
	}
	if bytes.Equal(before, after) {
		return "", os.Chmod(path, private)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if len(before) > 0 {
		backup, err = writeBackup(path, before)
		if err != nil {
			return "", fmt.Errorf("back up %s: %w", path, err)
		}
	}
	return backup, Replace(path, after, private)
}

// followLinks returns the file that path leads to, or path itself if nothing is there yet.
func followLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target, nil
	}
	if _, linkErr := os.Readlink(path); linkErr == nil {
		return "", fmt.Errorf("%s is a link that leads nowhere: %w", path, err)
	}
	return path, nil
}

// read returns no content for a file that is not there.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

// writeBackup writes a backup under a name that no earlier one has.
func writeBackup(path string, content []byte) (string, error) {
	name := path + ".bak"
	for n := 2; ; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, private)
		if err == nil {
			_, err = file.Write(content)
			return name, errors.Join(err, file.Sync(), file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		name = fmt.Sprintf("%s.bak%d", path, n)
	}
}

// Replace writes a file in one step, on Windows too.
func Replace(path string, content []byte, mode fs.FileMode) error {
	// The new file takes the old one's permissions, which must not show a secret even for a moment.
	if err := os.Chmod(path, mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

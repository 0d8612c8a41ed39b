package connect

import (
	"os"
	"path/filepath"

	"launchpad/internal/cli/connect/settings"
)

// HasFile reports whether the tool has a settings file that its set-up can be written to.
func (t *Tool) HasFile() bool { return t.edits != nil }

// File is where the tool keeps this user's settings.
func (t *Tool) File() (path string, err error) {
	dir := os.Getenv(t.dirVariable)
	if dir == "" {
		dir, err = os.UserHomeDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(dir, t.dir)
	}
	for _, name := range t.files {
		path = filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path, nil
}

// Write merges the set-up into a settings file. It returns the backup's path, if it made one.
func (t *Tool) Write(path string, e Endpoint) (backup string, err error) {
	return settings.Update(path, t.format, t.edits(e))
}

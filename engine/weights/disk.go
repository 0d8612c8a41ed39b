package weights

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"launchpad/engine/failure"
	"launchpad/engine/weights/hub"
)

// CheckPath fails if the source is a path that holds no weights, or weights that are not whole. It does not ask the hub.
func (s Source) CheckPath() error {
	if _, onHub := s.HubRef(); onHub {
		return nil
	}
	path, unconverted, err := s.onDisk()
	if err != nil {
		return err
	}
	if unconverted {
		path = s.path()
	}
	return s.verify(path)
}

// onDisk resolves a source that is a path. unconverted says that the result has yet to be made from it.
func (s Source) onDisk() (path string, unconverted bool, err error) {
	path = s.path()
	info, err := os.Stat(path)
	if err != nil {
		return "", false, failure.Errorf(failure.MissingWeights, "missing weights: %w", err)
	}
	if !info.IsDir() || s.Format != hub.GGUF {
		return path, false, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", false, failure.Errorf(failure.MissingWeights, "missing weights: %w", err)
	}
	var names []string
	identity := path // The identity changes with any file, so that a conversion is never stale.
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(path, entry.Name())); err == nil && !info.IsDir() {
			names = append(names, entry.Name())
			identity += fmt.Sprint(entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	files, err := hub.GGUF.Choose(names, "")
	if err == nil {
		return filepath.Join(path, files[0]), false, nil
	}
	_, noSafetensors := hub.Safetensors.Choose(names, "")
	if noSafetensors != nil || !errors.Is(err, hub.ErrNoFiles) {
		return "", false, &failure.Error{Kind: failure.MissingWeights, Path: path, Err: fmt.Errorf("missing weights in %s: %w", path, err)}
	}
	path = s.convertedPath(identity)
	return path, !exists(path), nil
}

func (s Source) path() string {
	path := strings.TrimSpace(s.Name)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

func (s Source) convertedPath(identity string) string {
	return filepath.Join(s.StateDir, "converted", fmt.Sprintf("%.8x.gguf", sha256.Sum256([]byte(identity))))
}

// SafetensorsBytes returns the size of the weights that an engine would load from a folder, or 0.
func SafetensorsBytes(dir string, options hub.Options) uint64 {
	var total uint64
	for _, name := range weightFiles(dir, options) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			total += uint64(info.Size())
		}
	}
	return total
}

// weightFiles names the files of a folder that an engine would load. Some
// folders hold the same weights twice, in shards and consolidated, or in two formats.
func weightFiles(dir string, options hub.Options) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if chosen, err := hub.Safetensors.ChooseWith(names, "", options); err == nil {
		names = chosen
	}
	if slices.ContainsFunc(names, hub.IsWeights) {
		return slices.DeleteFunc(names, func(name string) bool { return !hub.IsWeights(name) })
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(otherWeightExtensions, filepath.Ext(name)) || strings.HasPrefix(name, "optimizer")
	})
}

func holdsExtension(dir, extension string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == extension })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

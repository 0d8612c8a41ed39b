package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
)

// Weights finds and fetches the weights of one llamacpp, vllm or sglang Spec.
type Weights struct {
	StateDir string
	Spec     Spec
	// Progress and Notes, when set, hear of downloads and of other slow steps.
	Progress func(done, total int64)
	Notes    io.Writer
}

// Local is the path to give the engine, if nothing has to be fetched or converted first.
func (w Weights) Local() (string, bool) {
	ref, remote := w.ref()
	if !remote {
		path, pending, err := w.onDisk()
		return path, err == nil && !pending
	}
	if path, ok := w.hub().Pulled(ref, w.format()); ok || w.format() != hub.GGUF {
		return path, ok
	}
	path := w.converted(ref.String())
	return path, exists(path)
}

// Fetch is Local, after pulling and converting whatever is missing.
func (w Weights) Fetch(ctx context.Context) (string, error) {
	if path, ok := w.Local(); ok {
		return path, nil
	}
	if w.Progress == nil {
		w.Progress = func(int64, int64) {}
	}
	if w.Notes == nil {
		w.Notes = io.Discard
	}
	ref, remote := w.ref()
	if !remote {
		path, _, err := w.onDisk()
		if err != nil {
			return "", err
		}
		return path, install.Convert(ctx, w.StateDir, w.path(), path, w.Notes)
	}
	path, err := w.hub().Pull(ctx, ref, w.format(), w.Progress)
	if w.mayConvert(ref, err) {
		return w.pullAndConvert(ctx, ref)
	}
	return path, err
}

// OnlyGGUF reports whether the source is known to have GGUF weights and no safetensors. It may ask the hub.
func (w Weights) OnlyGGUF(ctx context.Context) bool {
	ref, remote := w.ref()
	if !remote {
		entries, _ := os.ReadDir(w.path())
		has := func(ext string) bool {
			return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ext })
		}
		return has(".gguf") && !has(".safetensors")
	}
	for _, format := range []hub.Format{hub.Safetensors, hub.GGUF} {
		if _, ok := w.hub().Pulled(ref, format); ok {
			return format == hub.GGUF
		}
	}
	if _, err := w.hub().Size(ctx, ref, hub.Safetensors); !errors.Is(err, hub.ErrNoFiles) {
		return false
	}
	_, err := w.hub().Size(ctx, ref, hub.GGUF)
	return !errors.Is(err, hub.ErrNoFiles)
}

// needed reports whether the engine cannot start without Fetch. Python engines can download for themselves.
func (w Weights) needed() bool {
	_, remote := w.ref()
	return w.Spec.Engine == LlamaCpp || drivers[w.Spec.Engine].args != nil && !remote
}

// mayConvert reports whether err says no more than that a repository has no GGUF.
func (w Weights) mayConvert(ref hub.Ref, err error) bool {
	return errors.Is(err, hub.ErrNoFiles) && w.format() == hub.GGUF && ref.Quant == ""
}

func (w Weights) pullAndConvert(ctx context.Context, ref hub.Ref) (string, error) {
	dir, err := w.hub().Pull(ctx, ref, hub.Config, func(int64, int64) {})
	if err != nil {
		return "", err
	}
	if err := install.Convertible(dir); err != nil {
		return "", err
	}
	if dir, err = w.hub().Pull(ctx, ref, hub.Safetensors, w.Progress); err != nil {
		return "", err
	}
	path := w.converted(ref.String())
	return path, install.Convert(ctx, w.StateDir, dir, path, w.Notes)
}

// onDisk resolves a source that is a path. pending says that the result has yet to be converted.
func (w Weights) onDisk() (path string, pending bool, err error) {
	path = w.path()
	info, err := os.Stat(path)
	if err != nil {
		return "", false, fmt.Errorf("missing weights: %w", err)
	}
	if !info.IsDir() || w.format() != hub.GGUF {
		return path, false, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", false, fmt.Errorf("missing weights: %w", err)
	}
	var names []string
	identity := path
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
	if _, none := hub.Safetensors.Choose(names, ""); none != nil || !errors.Is(err, hub.ErrNoFiles) {
		return "", false, fmt.Errorf("missing weights in %s: %w", path, err)
	}
	path = w.converted(identity)
	return path, !exists(path), nil
}

// ref is the source as a hub name, unless there is such a path.
func (w Weights) ref() (hub.Ref, bool) {
	ref, ok := hub.ParseRef(w.Spec.Source)
	return ref, ok && !exists(w.path())
}

func (w Weights) path() string {
	path := strings.TrimSpace(w.Spec.Source)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

func (w Weights) format() hub.Format {
	if w.Spec.Engine == LlamaCpp {
		return hub.GGUF
	}
	return hub.Safetensors
}

func (w Weights) converted(identity string) string {
	return filepath.Join(w.StateDir, "converted", fmt.Sprintf("%.8x.gguf", sha256.Sum256([]byte(identity))))
}

// hub honours the Spec's environment before our own.
func (w Weights) hub() *hub.Client {
	return hub.New(filepath.Join(w.StateDir, "models"), func(name string) string {
		if value, ok := w.Spec.lookupEnv(name); ok {
			return value
		}
		return os.Getenv(name)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Package weights finds a model's weights on disk, and fetches or converts
// those that are missing. Below it, hub speaks to Hugging Face, download moves
// large files, and install sets up engines and the converter.
package weights

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"launchpad/engine/failure"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
)

// Source is one model's weights, in the format that its engine needs.
type Source struct {
	StateDir string
	// Name is a hub name or a local path.
	Name   string
	Format hub.Format
	// Options says which of a safetensors repository's files the engine wants.
	Options hub.Options
	// LookupEnv gives the model's own HF_TOKEN and HF_ENDPOINT, which overrule the daemon's.
	LookupEnv func(name string) (string, bool)
	// Progress and Notes, when set, are called to report downloads and other slow steps.
	Progress func(done, total int64)
	Notes    io.Writer
}

// HubRef returns the source as a hub name. It reports false if the source is a path.
func (s Source) HubRef() (hub.Ref, bool) {
	ref, ok := hub.ParseRef(s.Name)
	return ref, ok && !exists(s.path())
}

// Local returns the path to give the engine, if nothing has to be fetched or converted first.
func (s Source) Local() (string, bool) {
	ref, onHub := s.HubRef()
	if !onHub {
		path, unconverted, err := s.onDisk()
		return path, err == nil && !unconverted
	}
	if path, ok := s.hub().Pulled(ref, s.Format); ok || s.Format != hub.GGUF {
		return path, ok
	}
	path := s.convertedPath(ref.String())
	return path, exists(path)
}

// Files lists all that Local needs to find a model from the hub again, once it has been fetched.
func (s Source) Files() []string {
	ref, _ := s.HubRef()
	if _, files, ok := s.hub().PulledFiles(ref, s.Format); ok {
		return files
	}
	return []string{s.convertedPath(ref.String())}
}

// Fetch pulls and converts whatever is missing, and returns the path to give the engine.
func (s Source) Fetch(ctx context.Context) (string, error) {
	if path, ok := s.Local(); ok {
		return path, nil
	}
	if s.Progress == nil {
		s.Progress = func(int64, int64) {}
	}
	if s.Notes == nil {
		s.Notes = io.Discard
	}
	path, err := s.fetch(ctx)
	return path, failure.Wrap(failure.FetchFailed, err)
}

func (s Source) fetch(ctx context.Context) (string, error) {
	ref, onHub := s.HubRef()
	if !onHub {
		path, _, err := s.onDisk()
		if err != nil {
			return "", err
		}
		return path, install.Convert(ctx, s.StateDir, s.path(), path, s.Notes)
	}
	path, err := s.hub().Pull(ctx, ref, s.Format, s.Progress)
	if s.mayConvert(ref, err) {
		return s.pullAndConvert(ctx, ref)
	}
	return path, err
}

// mayConvert reports whether err says no more than that a repository has no GGUF.
func (s Source) mayConvert(ref hub.Ref, err error) bool {
	return errors.Is(err, hub.ErrNoFiles) && s.Format == hub.GGUF && ref.Quant == ""
}

func (s Source) pullAndConvert(ctx context.Context, ref hub.Ref) (string, error) {
	// The configuration is small, and tells whether the weights are worth downloading.
	dir, err := s.hub().Pull(ctx, ref, hub.Metadata, func(int64, int64) {})
	if err != nil {
		return "", err
	}
	if err := install.Convertible(dir); err != nil {
		return "", err
	}
	dir, err = s.hub().Pull(ctx, ref, hub.Safetensors, s.Progress)
	if err != nil {
		return "", err
	}
	path := s.convertedPath(ref.String())
	return path, install.Convert(ctx, s.StateDir, dir, path, s.Notes)
}

// Size is how large a model on the hub is, in bytes.
type Size struct {
	// Download is all that Fetch would download, and Weights the part of it that the engine loads.
	Download int64
	Weights  uint64
}

// SizeOnHub asks the hub what Fetch would download. For a path it returns zero.
func (s Source) SizeOnHub(ctx context.Context) (Size, error) {
	ref, onHub := s.HubRef()
	if !onHub {
		return Size{}, nil
	}
	files, err := s.hub().Sizes(ctx, ref, s.Format)
	if s.mayConvert(ref, err) {
		files, err = s.hub().Sizes(ctx, ref, hub.Safetensors)
	}
	var size Size
	for name, bytes := range files {
		size.Download += bytes
		if hub.IsWeights(name) || strings.EqualFold(filepath.Ext(name), ".gguf") {
			size.Weights += uint64(bytes)
		}
	}
	return size, err
}

// OnlyGGUF reports whether the source is known to have GGUF weights and no safetensors. It may ask the hub.
func (s Source) OnlyGGUF(ctx context.Context) bool {
	ref, onHub := s.HubRef()
	if !onHub {
		return holdsExtension(s.path(), ".gguf") && !holdsExtension(s.path(), ".safetensors")
	}
	for _, format := range []hub.Format{hub.Safetensors, hub.GGUF} {
		if _, ok := s.hub().Pulled(ref, format); ok {
			return format == hub.GGUF
		}
	}
	if _, err := s.hub().Sizes(ctx, ref, hub.Safetensors); !errors.Is(err, hub.ErrNoFiles) {
		return false
	}
	_, err := s.hub().Sizes(ctx, ref, hub.GGUF)
	return !errors.Is(err, hub.ErrNoFiles)
}

func (s Source) hub() *hub.Client {
	client := hub.New(filepath.Join(s.StateDir, "models"), s.getenv)
	client.Options = s.Options
	return client
}

// getenv returns a variable as the model's engine would see it.
func (s Source) getenv(name string) string {
	if value, ok := s.LookupEnv(name); ok {
		return value
	}
	return os.Getenv(name)
}

package weights

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"launchpad/engine/weights/hub"
)

// metadataTimeout bounds the wait for a few small files.
const metadataTimeout = 2 * time.Minute

// Metadata returns a folder with the files that describe a safetensors model:
// its config.json or params.json, and its chat template. That is the model's
// own folder if it is on disk. Otherwise they are pulled once, and then kept. If
// the hub cannot be reached, they are looked for in the engine's own cache.
func (s Source) Metadata(ctx context.Context) (dir string, err error) {
	if dir, ok := s.LocalMetadata(); ok {
		return dir, nil
	}
	ref, onHub := s.HubRef()
	if !onHub {
		_, _, err := s.onDisk()
		return "", err
	}
	if s.isOffline() {
		err = fmt.Errorf("%s is not in the cache, and HF_HUB_OFFLINE is set", ref)
	} else {
		ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
		defer cancel()
		dir, err = s.hub().Pull(ctx, ref, hub.Metadata, func(int64, int64) {})
	}
	if err == nil {
		return dir, nil
	}
	if cached, ok := s.inEnginesCache(ref); ok {
		return cached, nil
	}
	return "", err
}

// LocalMetadata is Metadata without the network, and without the engine's cache.
func (s Source) LocalMetadata() (dir string, ok bool) {
	if dir, ok := s.Local(); ok {
		return dir, true
	}
	if ref, onHub := s.HubRef(); onHub {
		return s.hub().Pulled(ref, hub.Metadata)
	}
	return "", false
}

// isOffline reads HF_HUB_OFFLINE as Hugging Face's own library does.
func (s Source) isOffline() bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(s.getenv("HF_HUB_OFFLINE")))
}

// inEnginesCache finds the folder in which Hugging Face's own library keeps a repository's main branch.
func (s Source) inEnginesCache(ref hub.Ref) (dir string, ok bool) {
	caches := cmp.Or(s.getenv("XDG_CACHE_HOME"), filepath.Join(s.getenv("HOME"), ".cache"))
	home := cmp.Or(s.getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	cache := cmp.Or(s.getenv("HF_HUB_CACHE"), filepath.Join(home, "hub"))
	repo := filepath.Join(cache, "models--"+strings.ReplaceAll(ref.Repo, "/", "--"))
	commit, err := os.ReadFile(filepath.Join(repo, "refs", "main"))
	if err != nil {
		return "", false
	}
	dir = filepath.Join(repo, "snapshots", filepath.Base(strings.TrimSpace(string(commit))))
	return dir, exists(dir)
}

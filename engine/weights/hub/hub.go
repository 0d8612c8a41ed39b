// Package hub pulls models from Hugging Face into a local folder, where they
// are then found without the network.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"launchpad/engine/weights/download"
)

// ErrRefused is wrapped when the hub answers that it will not serve a model.
var ErrRefused = errors.New("the hub refused")

// Client pulls into one folder. Several may share it, across processes too.
type Client struct {
	dir, endpoint, token string
}

// New returns a client for dir, with HF_ENDPOINT and HF_TOKEN from getenv.
func New(dir string, getenv func(string) string) *Client {
	endpoint := strings.TrimRight(strings.TrimSpace(getenv("HF_ENDPOINT")), "/")
	return &Client{dir: dir, endpoint: cmp.Or(endpoint, "https://huggingface.co"), token: strings.TrimSpace(getenv("HF_TOKEN"))}
}

// A receipt is written last, and says that a pull is whole. Its paths are
// relative to the repository's folder.
type receipt struct {
	Path  string
	Sizes map[string]int64
}

func (c *Client) receiptPath(ref Ref, format Format) string {
	return filepath.Join(c.dir, ref.Repo, strings.TrimSuffix(string(format)+"-"+ref.Quant, "-")+".json")
}

// Pulled finds the result of an earlier Pull, without the network.
func (c *Client) Pulled(ref Ref, format Format) (path string, ok bool) {
	var r receipt
	data, err := os.ReadFile(c.receiptPath(ref, format))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return "", false
	}
	for name, size := range r.Sizes {
		if info, err := os.Stat(filepath.Join(c.dir, ref.Repo, name)); err != nil || info.Size() != size {
			return "", false
		}
	}
	return filepath.Join(c.dir, ref.Repo, r.Path), true
}

// Pull makes a model local, and returns its GGUF file or, for other formats, its folder.
func (c *Client) Pull(ctx context.Context, ref Ref, format Format, progress func(done, total int64)) (string, error) {
	if path, ok := c.Pulled(ref, format); ok {
		return path, nil
	}
	path, err := c.pull(ctx, ref, format, progress)
	return path, explain(ref, err)
}

// Size returns the number of bytes of the files that Pull would fetch.
func (c *Client) Size(ctx context.Context, ref Ref, format Format) (bytes int64, err error) {
	_, listing, err := c.list(ctx, ref.Repo)
	if err != nil {
		return 0, explain(ref, err)
	}
	names, err := format.Choose(slices.Sorted(maps.Keys(listing)), ref.Quant)
	for _, name := range names {
		bytes += listing[name].Size
	}
	return bytes, explain(ref, err)
}

// explain adds the model's name to an error, and marks the hub's refusals with ErrRefused.
func explain(ref Ref, err error) error {
	if e, ok := errors.AsType[*download.StatusError](err); ok &&
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, e.Status) {
		return fmt.Errorf("%w %s (%d): check the name; a gated or private model needs HF_TOKEN", ErrRefused, ref, e.Status)
	}
	if err != nil {
		return fmt.Errorf("pull %s: %w", ref, err)
	}
	return nil
}

func (c *Client) pull(ctx context.Context, ref Ref, format Format, progress func(done, total int64)) (string, error) {
	commit, listing, err := c.list(ctx, ref.Repo)
	if err != nil {
		return "", err
	}
	names, err := format.Choose(slices.Sorted(maps.Keys(listing)), ref.Quant)
	if err != nil {
		return "", err
	}
	// Each commit has its own folder, so that files of two never mix.
	root := filepath.Join(c.dir, ref.Repo)
	r := receipt{Path: commit, Sizes: map[string]int64{}}
	if format == GGUF {
		r.Path = filepath.Join(commit, names[0])
	}
	var files []download.File
	for _, name := range names {
		f := listing[name]
		f.URL = c.endpoint + (&url.URL{Path: "/" + ref.Repo + "/resolve/" + commit + "/" + name}).EscapedPath()
		f.Path = filepath.Join(root, commit, name)
		f.Token = c.token
		files = append(files, f)
		r.Sizes[filepath.Join(commit, name)] = f.Size
	}

	unlock, err := download.Lock(ctx, filepath.Join(root, commit))
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := download.All(ctx, files, progress); err != nil {
		return "", err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	return filepath.Join(root, r.Path), renameio.WriteFile(c.receiptPath(ref, format), data, 0o644)
}

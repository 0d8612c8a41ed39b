// Package hub pulls models from Hugging Face into a local folder, where they
// are then found without the network.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"launchpad/engine/weights/download"
	"launchpad/engine/weights/modelconfig"
)

// ErrRefused is wrapped when the hub answers that it will not serve a model.
var ErrRefused = errors.New("the hub refused")

// Client pulls into one folder. Several may share it, across processes too.
type Client struct {
	// Options applies to every pull of safetensors.
	Options Options

	dir, endpoint, token string
}

// New returns a client for dir, with HF_ENDPOINT and HF_TOKEN from getenv.
func New(dir string, getenv func(string) string) *Client {
	endpoint := strings.TrimRight(strings.TrimSpace(getenv("HF_ENDPOINT")), "/")
	return &Client{dir: dir, endpoint: cmp.Or(endpoint, "https://huggingface.co"), token: strings.TrimSpace(getenv("HF_TOKEN"))}
}

// Pull makes a model local, and returns its GGUF file or, for other formats, its folder.
func (c *Client) Pull(ctx context.Context, ref Ref, format Format, progress func(done, total int64)) (string, error) {
	if path, ok := c.Pulled(ref, format); ok {
		return path, nil
	}
	path, err := c.pull(ctx, ref, format, progress)
	return path, explain(ref, err)
}

// Sizes returns the size of each file that Pull would fetch, by its name. Somebody
// waits for this answer, so it does not wait long for a hub that is busy.
func (c *Client) Sizes(ctx context.Context, ref Ref, format Format) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, listing, err := c.list(ctx, ref.Repo)
	if err != nil {
		return nil, explain(ref, err)
	}
	names, err := format.ChooseWith(slices.Sorted(maps.Keys(listing)), ref.Quant, c.Options)
	sizes := map[string]int64{}
	for _, name := range names {
		sizes[name] = listing[name].Size
	}
	return sizes, explain(ref, err)
}

// explain adds the model's name to an error, and marks the hub's refusals with ErrRefused.
func explain(ref Ref, err error) error {
	if err == nil {
		return nil
	}
	var status int
	if e, ok := errors.AsType[*download.StatusError](err); ok {
		status = e.Status
	}
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return fmt.Errorf("%w %s (%d): check the name; a gated or private model needs HF_TOKEN", ErrRefused, ref, status)
	case http.StatusTooManyRequests:
		return fmt.Errorf("pull %s: %w; the hub allows more requests with an HF_TOKEN", ref, err)
	}
	return fmt.Errorf("pull %s: %w", ref, err)
}

func (c *Client) pull(ctx context.Context, ref Ref, format Format, progress func(done, total int64)) (string, error) {
	commit, listing, err := c.list(ctx, ref.Repo)
	if err != nil {
		return "", err
	}
	names, err := format.ChooseWith(slices.Sorted(maps.Keys(listing)), ref.Quant, c.Options)
	if err != nil {
		return "", err
	}
	// Each commit has its own folder, so that files of two never mix.
	// Metadata has one apart, so that it need not wait for a pull of the weights.
	root := filepath.Join(c.dir, ref.Repo)
	folder := commit
	if format == Metadata {
		folder = "metadata-" + commit
	}
	r := receipt{Path: folder, Sizes: map[string]int64{}, Listing: map[string]int64{}}
	for name, f := range listing {
		r.Listing[name] = f.Size
	}
	if format == GGUF {
		r.Path = filepath.Join(folder, names[0])
	}
	var files []download.File
	for _, name := range names {
		f := listing[name]
		if format == Metadata && f.Size > modelconfig.MaxBytes {
			return "", fmt.Errorf("its %s is too large to be one", name)
		}
		f.URL = c.fileURL(ref, commit, name)
		f.Path = filepath.Join(root, folder, name)
		f.Token = c.token
		files = append(files, f)
		r.Sizes[filepath.Join(folder, name)] = f.Size
	}

	unlock, err := download.Lock(ctx, filepath.Join(root, folder))
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := download.All(ctx, files, progress); err != nil {
		return "", err
	}
	return filepath.Join(root, r.Path), c.writeReceipt(ref, format, r)
}

func (c *Client) fileURL(ref Ref, commit, name string) string {
	return c.endpoint + (&url.URL{Path: "/" + ref.Repo + "/resolve/" + commit + "/" + name}).EscapedPath()
}

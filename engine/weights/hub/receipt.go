package hub

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// A receipt is written last, and says that a pull is whole. Its paths are
// relative to the repository's folder.
type receipt struct {
	Path  string
	Sizes map[string]int64
	// Listing has the size of every file of the commit, pulled or not, by its name
	// in the repository. It tells whether the pull also suits other Options.
	Listing map[string]int64 `json:",omitempty"`
}

func (c *Client) receiptPath(ref Ref, format Format) string {
	return filepath.Join(c.dir, ref.Repo, strings.TrimSuffix(string(format)+"-"+ref.Quant, "-")+".json")
}

func (c *Client) writeReceipt(ref Ref, format Format, r receipt) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return renameio.WriteFile(c.receiptPath(ref, format), data, 0o644)
}

// Pulled finds the result of an earlier Pull, without the network.
func (c *Client) Pulled(ref Ref, format Format) (path string, ok bool) {
	path, _, ok = c.PulledFiles(ref, format)
	return path, ok
}

// PulledFiles is Pulled, and also lists all that the pull consists of, with its receipt last.
func (c *Client) PulledFiles(ref Ref, format Format) (path string, files []string, ok bool) {
	var r receipt
	data, err := os.ReadFile(c.receiptPath(ref, format))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return "", nil, false
	}
	needed := r.needed(format, c.Options)
	root := filepath.Join(c.dir, ref.Repo)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		file := filepath.Join(root, name)
		if info, err := os.Stat(file); err != nil || info.Size() != needed[name] {
			return "", nil, false
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return "", nil, false
	}
	return filepath.Join(root, r.Path), append(files, c.receiptPath(ref, format)), true
}

// needed returns the sizes of the files that must be on disk, or nothing if the receipt cannot vouch for them.
func (r receipt) needed(format Format, options Options) map[string]int64 {
	if format == GGUF {
		if companion.MatchString(r.Path) {
			return nil
		}
		return r.Sizes
	}
	if r.Listing == nil {
		// A pull without a listing took no folders, which an embedding model needs, and no code.
		_, hasModules := r.Sizes[filepath.Join(r.Path, "modules.json")]
		if hasModules || options.RemoteCode {
			return nil
		}
		return r.Sizes
	}
	names, _ := format.ChooseWith(slices.Collect(maps.Keys(r.Listing)), "", options)
	needed := map[string]int64{}
	for _, name := range names {
		needed[filepath.Join(r.Path, name)] = r.Listing[name]
	}
	return needed
}

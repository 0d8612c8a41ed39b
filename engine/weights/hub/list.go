package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"time"

	"launchpad/engine/weights/download"
)

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	// nextPage takes only the query of a Link header, so the token stays with our endpoint.
	nextPage = regexp.MustCompile(`<[^>?]*(\?[^>]*)>;\s*rel="next"`)
)

// list returns the commit that main is at, and the size and sum of each file in it.
func (c *Client) list(ctx context.Context, repo string) (string, map[string]download.File, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	api := c.endpoint + "/api/models/" + repo
	var revision struct{ SHA string }
	if _, err := c.getJSON(ctx, api+"/revision/main", &revision); err != nil {
		return "", nil, err
	}
	if !commitID.MatchString(revision.SHA) {
		return "", nil, fmt.Errorf("%s did not name a commit; check HF_ENDPOINT", c.endpoint)
	}
	files := map[string]download.File{}
	for query := "?recursive=true"; query != ""; {
		var page []struct {
			Type, Path, OID string
			Size            int64
			LFS             struct{ OID string }
		}
		next, err := c.getJSON(ctx, api+"/tree/"+revision.SHA+query, &page)
		if err != nil {
			return "", nil, err
		}
		query = next
		for _, entry := range page {
			if entry.Type == "file" && filepath.IsLocal(entry.Path) {
				files[entry.Path] = download.File{Size: entry.Size, Sum: cmp.Or(entry.LFS.OID, entry.OID)}
			}
		}
	}
	return revision.SHA, files, nil
}

// getJSON decodes one answer into v, and returns the query of the next page, if there is one.
func (c *Client) getJSON(ctx context.Context, url string, v any) (next string, err error) {
	resp, err := download.Get(ctx, url, c.token, 0)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(io.LimitReader(resp.Body, 64<<20)).Decode(v); err != nil {
		return "", fmt.Errorf("read the hub's answer: %w", err)
	}
	if m := nextPage.FindStringSubmatch(resp.Header.Get("Link")); m != nil {
		next = m[1]
	}
	return next, nil
}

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

const (
	// answerTimeout bounds the wait for one page of a listing.
	answerTimeout = time.Minute
	// maxPages ends a listing that never does. The hub puts a thousand files on a page.
	maxPages = 1000
)

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	// nextPage takes only the query of a Link header, so the token stays with our endpoint.
	nextPage = regexp.MustCompile(`<[^>?]*(\?[^>]*)>;\s*rel="next"`)
)

// list returns the commit that main is at, and the size and sum of each file in it.
func (c *Client) list(ctx context.Context, repo string) (string, map[string]download.File, error) {
	api := c.endpoint + "/api/models/" + repo
	var revision struct{ SHA string }
	if _, err := c.getJSON(ctx, api+"/revision/main", &revision); err != nil {
		return "", nil, err
	}
	if !commitID.MatchString(revision.SHA) {
		return "", nil, fmt.Errorf("%s did not name a commit; check HF_ENDPOINT", c.endpoint)
	}
	files := map[string]download.File{}
	query := "?recursive=true"
	for pages := 0; query != ""; pages++ {
		if pages == maxPages {
			return "", nil, fmt.Errorf("its list of files has more than %d pages", maxPages)
		}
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
	err = download.Retry(ctx, func() error {
		next, err = c.getJSONOnce(ctx, url, v)
		return err
	})
	return next, err
}

func (c *Client) getJSONOnce(ctx context.Context, url string, v any) (next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	resp, err := download.Get(ctx, url, c.token)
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

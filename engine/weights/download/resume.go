package download

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// Get requests url from a byte offset, and returns a StatusError for anything but success.
func Get(ctx context.Context, url, token string, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "launchpad")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := http.DefaultClient.Do(req)
	if err == nil && resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		resp.Body.Close()
		return nil, &StatusError{resp.StatusCode}
	}
	return resp, err
}

// resume appends to the part until it has the file's size.
func (f File) resume(ctx context.Context, progress func(int64)) error {
	part, err := os.OpenFile(f.part(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	defer part.Close()
	have := sizeOf(f.part())
	if have >= f.Size {
		return nil
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %s", stallTimeout)) })
	defer stall.Stop()
	resp, err := Get(ctx, f.URL, f.Token, have)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK { // The server sends the whole file, whatever was asked.
		have = 0
		if err := part.Truncate(0); err != nil {
			return err
		}
	}
	for have < f.Size {
		n, err := io.CopyN(part, resp.Body, min(256<<10, f.Size-have))
		if err != nil {
			return fmt.Errorf("after %d of %d bytes: %w", have+n, f.Size, err)
		}
		have += n
		stall.Reset(stallTimeout)
		progress(have)
	}
	return nil
}

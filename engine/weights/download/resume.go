package download

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// maxRangeBytes is the most that one request asks for. Hugging Face refuses to
// send more than 50 GB in one answer. It is a variable for the tests.
var maxRangeBytes int64 = 4 << 30

// Get requests url, and returns a StatusError for anything but success.
func Get(ctx context.Context, url, token string) (*http.Response, error) {
	return getRange(ctx, url, token, "")
}

// Start returns up to n bytes from the start of a file.
func Start(ctx context.Context, url, token string, n int64) ([]byte, error) {
	resp, err := getRange(ctx, url, token, fmt.Sprintf("0-%d", n-1))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(io.LimitReader(resp.Body, n))
}

func getRange(ctx context.Context, url, token, byteRange string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "launchpad")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if byteRange != "" {
		req.Header.Set("Range", "bytes="+byteRange)
	}
	resp, err := http.DefaultClient.Do(req)
	if err == nil && resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		resp.Body.Close()
		return nil, newStatusError(resp, time.Now())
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
	for sizeOf(f.part()) < f.Size {
		if err := f.appendRange(ctx, part, progress); err != nil {
			return err
		}
	}
	return nil
}

// appendRange makes one request for the bytes that come next.
func (f File) appendRange(ctx context.Context, part *os.File, progress func(int64)) error {
	have := sizeOf(f.part())
	if have < 0 {
		return &os.PathError{Op: "resume", Path: f.part(), Err: os.ErrNotExist}
	}
	end := min(have+maxRangeBytes, f.Size)
	var byteRange string
	switch {
	case end < f.Size:
		byteRange = fmt.Sprintf("%d-%d", have, end-1)
	case have > 0:
		byteRange = fmt.Sprintf("%d-", have)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %s", stallTimeout)) })
	defer stall.Stop()
	resp, err := getRange(ctx, f.URL, f.Token, byteRange)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK { // The server sends the whole file, whatever was asked.
		have = 0
		end = f.Size
		if err := part.Truncate(0); err != nil {
			return err
		}
	}
	for have < end {
		n, err := io.CopyN(part, resp.Body, min(256<<10, end-have))
		if err != nil {
			return fmt.Errorf("after %d of %d bytes: %w", have+n, f.Size, err)
		}
		have += n
		stall.Reset(stallTimeout)
		progress(have)
	}
	return nil
}

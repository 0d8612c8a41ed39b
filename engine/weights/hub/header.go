package hub

import (
	"context"
	"maps"
	"slices"
	"time"

	"launchpad/engine/weights/download"
)

// StartOfGGUF returns up to n bytes from the start of the GGUF file that Pull would return.
// Somebody waits for this answer, so it gives up soon.
func (c *Client) StartOfGGUF(ctx context.Context, ref Ref, n int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	commit, listing, err := c.list(ctx, ref.Repo)
	if err != nil {
		return nil, err
	}
	names, err := GGUF.Choose(slices.Sorted(maps.Keys(listing)), ref.Quant)
	if err != nil {
		return nil, err
	}
	return download.Start(ctx, c.fileURL(ref, commit, names[0]), c.token, n)
}

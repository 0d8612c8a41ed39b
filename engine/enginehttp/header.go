package enginehttp

import (
	"context"
	"net/http"
	"strings"
)

type headerKey struct{}

// WithHeader returns a context whose requests have some more header fields.
func WithHeader(ctx context.Context, header http.Header) context.Context {
	if len(header) == 0 {
		return ctx
	}
	var lines strings.Builder
	_ = header.Write(&lines) // A builder takes every write.
	return context.WithValue(ctx, headerKey{}, lines.String())
}

func headerLines(ctx context.Context) string {
	lines, _ := ctx.Value(headerKey{}).(string)
	return lines
}

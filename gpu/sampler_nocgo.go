//go:build !cgo

package gpu

import (
	"context"
	"encoding/json"
	"io"
)

// RunSampler writes one Snapshot to w, which says that this build cannot read GPUs.
func RunSampler(_ context.Context, w io.Writer) error {
	return json.NewEncoder(w).Encode(Snapshot{Cause: "this binary was built without cgo, so it cannot read GPUs; rebuild it with a C compiler installed"})
}

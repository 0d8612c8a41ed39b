package gateway

import (
	"bytes"
	"context"

	"github.com/klauspost/compress/snappy"
	pool "github.com/libp2p/go-buffer-pool"
)

// A request is kept until its first content, in case it must be tried again. An
// engine that is reading hundreds of prompts takes seconds to give that, and a retry
// is rare. So once maxCrowd large requests are waiting for that, the others wait compressed.
const maxCrowd = 64

// stow is for a request that has been sent. Until unstow, it has no req and no Body.
func (c *call) stow() {
	if c.inCrowd = len(c.Body) >= largeBody; !c.inCrowd || c.crowd.Add(1) <= maxCrowd {
		return
	}
	scratch := pool.Get(snappy.MaxEncodedLen(len(c.Body)))
	packed := snappy.Encode(scratch, c.Body)
	if len(packed) < len(c.Body)*3/4 { // which images are not
		c.stowed = bytes.Clone(packed)
		c.dropBody()
	}
	clear(packed)
	pool.Put(scratch)
}

// unstow brings back a request that may be tried again. The bytes are our own and have been read before, so no step fails.
func (c *call) unstow(ctx context.Context) {
	if c.stowed != nil && ctx.Err() == nil {
		size, _ := snappy.DecodedLen(c.stowed)
		c.Body, _ = snappy.Decode(pool.Get(size), c.stowed)
		c.req, _ = c.Codec.ReadRequest(c.Body)
	}
	c.leaveCrowd()
}

func (c *call) leaveCrowd() {
	if c.inCrowd {
		c.crowd.Add(-1)
	}
	clear(c.stowed)
	c.stowed, c.inCrowd = nil, false
}

// kept reports whether the request has not been let go.
func (c *call) kept() bool { return c.req != nil || c.stowed != nil }

// letGo gives up the request for good.
func (c *call) letGo() {
	c.dropBody()
	c.leaveCrowd()
	c.room.free()
	c.optimized.letGo()
}

// dropBody gives up the request and the body that its spans point into.
func (c *call) dropBody() {
	clear(c.Body) // no prompt lingers, and a span that is used too late shows in any test
	pool.Put(c.Body)
	c.req, c.Body = nil, nil
}

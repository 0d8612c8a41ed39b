package quota

import "launchpad/pricing"

// Work is the engine time that some tokens take, in fresh prompt tokens. Cache
// reads take next to none, and output is made one token at a time.
func Work(t pricing.Tokens) int64 { return t.Fresh + t.CacheRead/32 + 4*t.Output }

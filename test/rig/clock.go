package rig

import (
	"context"
	"time"
)

// clock tells the engine's time, which runs speed times faster than the wall's.
type clock struct {
	start time.Time
	speed float64
}

func (c clock) now() float64 { return time.Since(c.start).Seconds() * c.speed }

func (c clock) wall(seconds float64) time.Duration {
	return time.Duration(seconds / c.speed * float64(time.Second))
}

func (c clock) pause(ctx context.Context, seconds float64) {
	select {
	case <-ctx.Done():
	case <-time.After(c.wall(seconds)):
	}
}

package engine

import (
	"cmp"
	"log/slog"
	"time"

	"launchpad/gpu"
)

// Options configure a Fleet. Only StateDir is needed.
type Options struct {
	StateDir string
	Log      *slog.Logger
	// GPUs gives the latest readings. Without it, no GPU is known.
	GPUs func() gpu.Snapshot
	// OnFault is told each time that an engine goes down or fails to start, and when a
	// replacement fails. It must not block, and must not call the fleet.
	OnFault func(Fault)
	// Keeper is a command that calls process.Keep. Without it, the engines of a daemon that crashes run until the next start.
	Keeper []string
	// Suspended has the fleet begin as after Suspend, because the daemon that hands its engines over may yet keep them.
	Suspended bool

	// DrainTimeout bounds the wait for requests on an engine that is being
	// replaced or removed. The default is 5 minutes.
	DrainTimeout time.Duration
	// StopGrace is the time between SIGTERM and SIGKILL. The default is 10 seconds.
	StopGrace time.Duration
	// HealthInterval is the time between checks of a serving engine. The default is 5 seconds.
	HealthInterval time.Duration
	// Backoff is the first pause before a restart, which doubles with each
	// failure in a row. The default is 250 ms.
	Backoff time.Duration
	// FailedBackoff is the first pause in the failed state, which doubles up to
	// five minutes. The default is 5 seconds.
	FailedBackoff time.Duration
	// ScrapeInterval is the time between readings of a busy engine's metrics. The default is 250 ms.
	ScrapeInterval time.Duration
	// ProbeAfter is the age, and the idle time, at which an engine of ours is
	// asked for a token. The default is 10 minutes.
	ProbeAfter time.Duration
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.GPUs == nil {
		o.GPUs = func() gpu.Snapshot { return gpu.Snapshot{} }
	}
	if o.OnFault == nil {
		o.OnFault = func(Fault) {}
	}
	o.DrainTimeout = cmp.Or(o.DrainTimeout, 5*time.Minute)
	o.StopGrace = cmp.Or(o.StopGrace, 10*time.Second)
	o.HealthInterval = cmp.Or(o.HealthInterval, 5*time.Second)
	o.Backoff = cmp.Or(o.Backoff, 250*time.Millisecond)
	o.FailedBackoff = cmp.Or(o.FailedBackoff, 5*time.Second)
	o.ScrapeInterval = cmp.Or(o.ScrapeInterval, 250*time.Millisecond)
	o.ProbeAfter = cmp.Or(o.ProbeAfter, 10*time.Minute)
	return o
}

// Package engine runs inference engines and lends them to requests.
//
// A Fleet holds Models. A Model is a stable name over replicas. A replica is
// one goroutine that keeps one engine alive, and each life of that engine is an
// instance. A request holds a Lease on an instance, which is drained before it
// is stopped. A driver knows how to start an engine; a server kind knows how
// to question it. A rollout takes a Model from one Spec to another, and the
// rack gives out the GPUs.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/gpu"
	"launchpad/internal/base/problem"
)

// Options configure a Fleet. Only StateDir is needed.
type Options struct {
	StateDir string
	Log      *slog.Logger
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
	// GPUs gives the latest readings. Without it, no GPU is known.
	GPUs func() gpu.Snapshot
	// ScrapeInterval is the time between readings of a busy engine's metrics. The default is 250 ms.
	ScrapeInterval time.Duration
	// ProbeAfter is the age, and the idle time, at which an engine of ours is
	// asked for a token. The default is 10 minutes.
	ProbeAfter time.Duration
}

// Fleet is every model of one state directory. It is safe for concurrent use.
type Fleet struct {
	opts    Options
	runs    *runDir
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup
	models  atomic.Pointer[[]*Model]

	rack      rack
	slotsGrew atomic.Pointer[func(model string)]

	mu sync.Mutex // serialises changes to models, and Close

	leavingMu sync.Mutex // taken after a model's
	leaving   []*replica // retired, and perhaps still holding memory
}

// NewFleet kills whatever engines an earlier daemon left behind in
// opts.StateDir, and returns a fleet with no models.
func NewFleet(opts Options) (*Fleet, error) {
	var err error
	if opts.StateDir, err = filepath.Abs(opts.StateDir); err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.DrainTimeout = cmp.Or(opts.DrainTimeout, 5*time.Minute)
	opts.StopGrace = cmp.Or(opts.StopGrace, 10*time.Second)
	opts.HealthInterval = cmp.Or(opts.HealthInterval, 5*time.Second)
	opts.Backoff = cmp.Or(opts.Backoff, 250*time.Millisecond)
	opts.FailedBackoff = cmp.Or(opts.FailedBackoff, 5*time.Second)
	opts.ScrapeInterval = cmp.Or(opts.ScrapeInterval, 250*time.Millisecond)
	opts.ProbeAfter = cmp.Or(opts.ProbeAfter, 10*time.Minute)
	if opts.GPUs == nil {
		opts.GPUs = func() gpu.Snapshot { return gpu.Snapshot{} }
	}
	f := &Fleet{opts: opts, rack: rack{read: opts.GPUs, turns: map[string]chan struct{}{}}}
	if f.runs, err = openRunDir(filepath.Join(opts.StateDir, "run"), opts.Log); err != nil {
		return nil, err
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.models.Store(new([]*Model))
	return f, nil
}

// Apply makes specs the fleet's models, and returns at once. What is new is
// started, what is gone is drained and stopped, and an engine whose launch
// settings changed is replaced as by Deploy. A model whose first Deploy has not
// succeeded is left alone unless specs name it. On error nothing changes.
func (f *Fleet) Apply(specs []Spec) error {
	wanted := map[string]Spec{}
	for _, spec := range specs {
		if err := spec.Validate(); err != nil {
			return fmt.Errorf("model %q: %w", spec.Name, err)
		}
		if _, twice := wanted[spec.Name]; twice {
			return problem.Conflict("name", "two models are named %q", spec.Name)
		}
		wanted[spec.Name] = spec
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return ErrStopped
	}
	var undeployed []*Model
	for _, m := range f.Models() {
		if spec, kept := wanted[m.name]; kept {
			m.vacate(spec)
		} else if m.Deployed() {
			m.remove()
		} else {
			undeployed = append(undeployed, m)
		}
	}
	models := make([]*Model, len(specs))
	for i, spec := range specs {
		m, ok := f.Model(spec.Name)
		if !ok {
			m = newModel(f, spec.Name)
		}
		m.adopt(spec)
		models[i] = m
	}
	models = append(models, undeployed...)
	f.models.Store(&models)
	return nil
}

// Deploy adds a model or replaces its engines, and returns at once; Status
// follows it. The new engines take traffic only after they have passed a smoke
// test and commit has succeeded. Until then, and on failure, the model keeps
// its earlier Spec. commit's context ends if the deployment is called off.
func (f *Fleet) Deploy(spec Spec, commit func(context.Context) error) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return ErrStopped
	}
	m, known := f.Model(spec.Name)
	if !known {
		m = newModel(f, spec.Name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rollingLocked() {
		return problem.Conflict("name", "%q is being deployed; wait for that to end", spec.Name)
	}
	if !m.settled {
		m.spec = spec
	}
	if m.rollLocked(spec, commit); !known {
		f.models.Store(new(append(f.Models(), m)))
	}
	return nil
}

// Remove drains and stops a model's engines, and calls off its deployment.
func (f *Fleet) Remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m, ok := f.Model(name); ok {
		m.remove()
		f.models.Store(new(slices.DeleteFunc(f.Models(), func(other *Model) bool { return other == m })))
	}
}

// Model finds a model by its exact name. The value stays good across changes to its Spec.
func (f *Fleet) Model(name string) (*Model, bool) {
	for _, m := range *f.models.Load() {
		if m.name == name {
			return m, true
		}
	}
	return nil, false
}

// Models lists the models in the order last given to Apply.
func (f *Fleet) Models() []*Model { return slices.Clone(*f.models.Load()) }

// Close stops every engine without draining, and returns when their processes are gone.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.Models() {
		m.remove()
	}
	f.cancel()
	f.running.Wait()
	f.runs.close()
}

// Package engine runs inference engines and lends them to requests.
//
// A Fleet holds Models. A Model is a stable name over replicas. A replica is
// one goroutine that keeps one engine alive, and each life of that engine is an
// instance. A request holds a Lease on an instance, which is drained before it
// is stopped. A driver knows how to start an engine; a server kind knows how
// to question it.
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

	"launchpad/internal/problem"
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
}

// Fleet is every model of one state directory. It is safe for concurrent use.
type Fleet struct {
	opts    Options
	runs    *runDir
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup
	models  atomic.Pointer[[]*Model]

	mu      sync.Mutex // serialises Apply and Close
	leaving []*replica // retired, and perhaps still holding memory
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
	f := &Fleet{opts: opts}
	if f.runs, err = openRunDir(filepath.Join(opts.StateDir, "run"), opts.Log); err != nil {
		return nil, err
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.models.Store(new([]*Model))
	return f, nil
}

// Apply makes specs the fleet's models, and returns at once. What is new is
// started, what is gone is drained and stopped, and an engine whose launch
// settings changed is swapped while requests wait. On error nothing changes.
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
	f.leaving = slices.DeleteFunc(f.leaving, (*replica).gone)
	for _, m := range f.Models() {
		if spec, kept := wanted[m.name]; !kept || !spec.launchesLike(m.Spec()) {
			f.leaving = append(f.leaving, m.retire(!kept)...)
		}
	}
	models := make([]*Model, len(specs))
	for i, spec := range specs {
		m, ok := f.Model(spec.Name)
		if !ok {
			m = newModel(f, spec.Name)
		}
		m.adopt(spec, slices.Clone(f.leaving))
		models[i] = m
	}
	f.models.Store(&models)
	return nil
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
		m.retire(true)
	}
	f.cancel()
	f.running.Wait()
	f.runs.close()
}

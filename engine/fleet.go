package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"launchpad/engine/driver"
	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/engine/process"
	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

// Spec is a model's settings. It is declared in package spec so that the drivers can read it.
type Spec = spec.Spec

// Fleet is every model of one state directory. It is safe for concurrent use.
type Fleet struct {
	opts     Options
	runs     *process.Dir
	gpus     *placement.Allocator
	draining drainingReplicas
	orphans  orphans
	// hostCaches shares the machine's own memory between the engines.
	hostCaches *hostcache.Allocator
	// applied is what Apply was last given. It is set before their engines start.
	applied atomic.Pointer[[]Spec]

	// ctx ends at Close, which then waits for goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	onSlotsGrew atomic.Pointer[func(model string)]

	// mu is held to change models, which is read without it.
	mu     sync.Mutex
	models atomic.Pointer[[]*Model]
}

// NewFleet returns a fleet with no models. The first Apply adopts the engines that an
// earlier daemon left in opts.StateDir, if their settings still match, and kills the rest.
func NewFleet(opts Options) (*Fleet, error) {
	opts = opts.withDefaults()
	stateDir, err := filepath.Abs(opts.StateDir)
	if err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	opts.StateDir = stateDir
	runs, err := process.OpenDir(RunDir(stateDir), opts.Keeper, opts.Log)
	if err != nil {
		return nil, err
	}
	f := &Fleet{opts: opts, runs: runs, gpus: placement.NewAllocator(opts.GPUs), hostCaches: hostcache.NewAllocator(hostcache.ReadMemory)}
	f.applied.Store(new([]Spec))
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.models.Store(new([]*Model))
	f.orphans.gone = make(chan struct{})
	if err := f.findOrphans(); err != nil {
		runs.Close()
		return nil, err
	}
	if opts.Suspended {
		runs.Suspend()
	}
	return f, nil
}

// RunDir is where a state directory has the records of its running engines.
func RunDir(stateDir string) string { return filepath.Join(stateDir, "run") }

// Apply makes specs the fleet's models, and returns at once. What is new is
// started, what is gone is drained and stopped, and an engine whose launch
// settings changed is replaced as by Deploy. A model whose first Deploy has not
// succeeded is left alone unless specs name it. On error nothing changes.
func (f *Fleet) Apply(specs []Spec) error {
	wanted := map[string]Spec{}
	for _, s := range specs {
		if err := driver.Validate(s); err != nil {
			return fmt.Errorf("model %q: %w", s.Name, err)
		}
		if _, twice := wanted[s.Name]; twice {
			return problem.Conflict("name", "two models are named %q", s.Name)
		}
		wanted[s.Name] = s
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return ErrStopped
	}
	f.applied.Store(new(slices.Clone(specs)))
	// Engines are told to stop before any is started, so that the new ones wait for their memory.
	var undeployed []*Model
	for _, m := range f.Models() {
		s, isWanted := wanted[m.name]
		switch {
		case isWanted:
			m.retireUnwanted(s)
		case m.Deployed():
			m.remove()
		default:
			undeployed = append(undeployed, m)
		}
	}
	var models []*Model
	for _, s := range specs {
		m, _ := f.modelOrNew(s.Name)
		m.apply(s)
		models = append(models, m)
	}
	models = append(models, undeployed...)
	f.models.Store(&models)
	f.dropOrphans()
	return nil
}

// Deploy adds a model or replaces its engines, and returns at once; Status
// follows it. The new engines take traffic only after they have passed a smoke
// test and commit has succeeded. Until then, and on failure, the model keeps
// its earlier Spec. commit's context ends if the deployment is called off.
func (f *Fleet) Deploy(s Spec, commit func(context.Context) error) error {
	if err := driver.Validate(s); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return ErrStopped
	}
	f.dropOrphans()
	m, isNew := f.modelOrNew(s.Name)
	if err := m.deploy(s, commit); err != nil {
		return err
	}
	if isNew {
		f.models.Store(new(append(f.Models(), m)))
	}
	return nil
}

// Remove drains and stops a model's engines, and calls off its deployment.
func (f *Fleet) Remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, ok := f.Model(name)
	if !ok {
		return
	}
	m.remove()
	others := slices.DeleteFunc(f.Models(), func(other *Model) bool { return other == m })
	f.models.Store(&others)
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

// modelOrNew finds a model, or makes one that is not in the fleet yet.
func (f *Fleet) modelOrNew(name string) (m *Model, isNew bool) {
	if m, ok := f.Model(name); ok {
		return m, false
	}
	return newModel(f, name), true
}

// Models lists the models in the order last given to Apply.
func (f *Fleet) Models() []*Model { return slices.Clone(*f.models.Load()) }

// Close stops every engine without draining, and returns when their processes are gone.
// A fleet that is suspended must first Resume or Leave.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.Models() {
		m.remove()
	}
	f.dropOrphans()
	f.cancel()
	f.goroutines.Wait()
	f.runs.Close()
}

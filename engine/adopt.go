package engine

// An engine outlives the daemon that started it, through a handover or a crash.
// The next daemon finds it as an orphan, and gives it to the replica that would have started the same.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/engine/process"
)

// crashedHealthTimeout is how long an engine that had loaded gets to answer, after its daemon crashed.
const crashedHealthTimeout = 5 * time.Second

// A launchNote is what the next daemon must know of an engine to adopt it. It is kept in
// the run's record, and later versions read it, so a field keeps its name and its meaning.
// It has none of the model's secrets.
type launchNote struct {
	Model, Replica string
	// Settings is the driver.LaunchDigest of the Spec.
	Settings string
	// Command is the command line, as the log shows it.
	Command           string
	Program, Weights  string
	ID                string
	URL, Port, Socket string
	// Key is empty if it is the Spec's own.
	Key        string
	Allocation *placement.Allocation
	HostCache  hostcache.Grant
	StartLocks []string
}

func (r *replica) newNote(launch driver.Launch, at address, command string) launchNote {
	note := launchNote{
		Model: r.model.name, Replica: r.name, Settings: driver.LaunchDigest(r.spec), Command: command,
		Program: launch.Program, Weights: launch.Weights, ID: launch.ID, Port: at.port, Socket: at.socket,
		Allocation: launch.Allocation, HostCache: launch.HostCache, StartLocks: r.startLocks(),
	}
	if at.url != r.spec.URL {
		note.URL = at.url
	}
	if launch.Key != r.spec.APIKey {
		note.Key = launch.Key
	}
	return note
}

// An orphan is a run that an earlier daemon left.
type orphan struct {
	run *process.Run
	// note is zero if the run cannot be adopted.
	note launchNote
	// releaseStartLocks lets other engines start on its GPUs.
	releaseStartLocks func()
}

// orphans are those that no replica has claimed yet.
type orphans struct {
	mu   sync.Mutex
	list []*orphan
	// gone is closed when those that nobody claimed have been killed.
	gone chan struct{}
	drop sync.Once
}

// findOrphans reads what an earlier daemon left, and keeps other engines off its GPUs.
func (f *Fleet) findOrphans() error {
	runs, err := f.runs.Leftovers()
	if err != nil {
		return err
	}
	for _, run := range runs {
		o := &orphan{run: run, releaseStartLocks: func() {}}
		if json.Unmarshal(run.Note(), &o.note) != nil {
			o.note = launchNote{}
		}
		f.gpus.Restore(o.note.Allocation, run.HadLoaded())
		if !run.HadLoaded() {
			// Only one engine at a time loads on a GPU, so its locks are free.
			ctx, cancel := context.WithTimeout(f.ctx, time.Second)
			o.releaseStartLocks = f.gpus.LockStarts(ctx, o.note.StartLocks)
			cancel()
		}
		f.orphans.list = append(f.orphans.list, o)
	}
	return nil
}

// wasLaunchedWith reports whether the orphan can be adopted for one of a model's engines.
func (o *orphan) wasLaunchedWith(s Spec) bool {
	return o.note.Model == s.Name && o.note.Settings == driver.LaunchDigest(s)
}

// CanAdopt reports whether an engine that an earlier daemon left would serve for s. It is false after the first Apply.
func (f *Fleet) CanAdopt(s Spec) bool {
	f.orphans.mu.Lock()
	defer f.orphans.mu.Unlock()
	return slices.ContainsFunc(f.orphans.list, func(o *orphan) bool { return o.wasLaunchedWith(s) })
}

// claim returns an orphan that was launched with s, or nil. It prefers one that has loaded.
func (all *orphans) claim(s Spec) *orphan {
	all.mu.Lock()
	defer all.mu.Unlock()
	var best *orphan
	for _, o := range all.list {
		if o.wasLaunchedWith(s) && (best == nil || o.run.HadLoaded() && !best.run.HadLoaded()) {
			best = o
		}
	}
	all.list = slices.DeleteFunc(all.list, func(o *orphan) bool { return o == best })
	return best
}

// dropOrphans begins to kill those that no replica has claimed. No engine is launched until they are gone.
func (f *Fleet) dropOrphans() {
	f.orphans.drop.Do(func() {
		f.orphans.mu.Lock()
		unclaimed := f.orphans.list
		f.orphans.list = nil
		f.orphans.mu.Unlock()
		var killing sync.WaitGroup
		for _, o := range unclaimed {
			killing.Go(func() { f.killOrphan(o) })
		}
		f.goroutines.Go(func() {
			killing.Wait()
			close(f.orphans.gone)
		})
	})
}

func (f *Fleet) killOrphan(o *orphan) {
	f.opts.Log.Warn("cleaning up an engine that the last daemon left behind", "run", o.run.ID, "model", o.note.Model)
	o.run.Clean()
	f.gpus.SetLoaded(o.note.Allocation, false)
	f.gpus.Release(o.note.Allocation)
	o.releaseStartLocks()
}

// adopt makes an orphan the first instance of a replica that has not been started.
func (r *replica) adopt(o *orphan) {
	note := o.note
	launch := driver.Launch{
		Spec: r.spec, Program: note.Program, Weights: note.Weights, ID: note.ID, Port: note.Port, Socket: note.Socket,
		Key: cmp.Or(note.Key, r.spec.APIKey), Allocation: note.Allocation, HostCache: note.HostCache,
	}
	stateDir := r.model.fleet.opts.StateDir
	launch.Footprint = r.driver.Footprint(stateDir, r.spec)
	_, env := r.driver.CommandLine(launch)
	output := r.model.logs.begin(r.name, o.run.Began(), note.Command, r.spec.Redactor(launch.Key))
	p := o.run.Adopt(env, output.readFrom)

	in := newLaunchedInstance(launch, cmp.Or(note.URL, r.spec.URL), p, output)
	in.startedAt = o.run.Began()
	in.wasAdoptedLoaded = o.run.HadLoaded()
	in.startLocks = note.StartLocks
	in.releaseStartLocks = o.releaseStartLocks
	r.model.fleet.hostCaches.Restore(r, note.HostCache)

	r.adopted = in
	r.allocation = note.Allocation
	r.footprint = launch.Footprint
	r.state = StateLoading
	r.pid = p.PID
	r.log.Info("adopting a running engine", "pid", p.PID)
}

// takeAdopted returns the adopted instance once, in the place of the replica's first launch.
func (r *replica) takeAdopted(ctx context.Context) *instance {
	if r.adopted == nil || r.adoptedTaken {
		return nil
	}
	r.adoptedTaken = true
	in := r.adopted
	launch := &in.client.Launch
	launch.Checkpoint = r.driver.ReadCheckpoint(ctx, r.model.fleet.opts.StateDir, r.spec)
	r.update(ctx, func() { r.info.Profile.Vision = launch.Sees() })
	in.notices = noticesAbout(*launch, nil)
	return in
}

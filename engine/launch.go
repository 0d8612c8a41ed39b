package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/engine/process"
)

// launch starts the replica's engine. For an attached engine it only makes a client.
func (r *replica) launch(ctx context.Context) (*instance, error) {
	if r.driver.External {
		r.update(ctx, func() {
			if r.state == StateWaiting {
				r.enterLocked(StateLoading)
			}
		})
		return newInstance(driver.NewClient(r.spec.URL, "", r.spec.APIKey)), nil
	}
	if in := r.takeAdopted(ctx); in != nil {
		return in, nil
	}
	fleet := r.model.fleet
	select {
	case <-fleet.orphans.gone: // They may hold its memory or its address.
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Without descriptors, files that are there would seem to be missing.
	if err := failure.CheckDescriptors(); err != nil {
		return nil, err
	}
	program, err := r.driver.FindProgram(fleet.opts.StateDir, r.spec)
	if err != nil {
		return nil, err
	}
	weights, err := r.findWeights(ctx)
	if err != nil {
		return nil, err
	}
	launch := driver.Launch{Spec: r.spec, Program: program, Weights: weights}
	launch.Checkpoint = r.driver.ReadCheckpoint(ctx, fleet.opts.StateDir, r.spec)
	// Requests are routed by this while they wait for the load.
	r.update(ctx, func() { r.info.Profile.Vision = r.info.Profile.Vision || launch.Sees() })
	if err := r.allocateGPUs(ctx); err != nil {
		return nil, err
	}

	startLocks := r.startLocks()
	if len(startLocks) > 0 {
		r.enterStep(ctx, StateWaiting)
	}
	unlock := fleet.gpus.LockStarts(ctx, startLocks)
	launch.Allocation, launch.Footprint = r.currentPlace()
	launch.FreeBytes = fleet.gpus.AwaitMemory(ctx, launch.Allocation)
	launch.HostCache = r.grantHostCache(launch)
	in, err := r.spawn(ctx, launch)
	if err != nil {
		unlock()
		return nil, err
	}
	r.hostCache.latest = in
	in.notices = noticesAbout(launch, r.hostCache.failure)
	in.startLocks = startLocks
	in.releaseStartLocks = unlock
	return in, nil
}

// findWeights returns what to give the engine as its weights, and fetches them if it must.
func (r *replica) findWeights(ctx context.Context) (string, error) {
	stateDir := r.model.fleet.opts.StateDir
	if weights, ok := r.driver.WeightsArgument(stateDir, r.spec); ok {
		return weights, nil
	}
	r.enterStep(ctx, StatePulling)
	source := driver.Weights(stateDir, r.spec)
	source.Progress = func(done, total int64) {
		r.update(ctx, func() { r.pull = &Pull{DoneBytes: done, TotalBytes: total} })
	}
	return source.Fetch(ctx)
}

// allocateGPUs sets GPU memory aside for the replica, unless it has some.
func (r *replica) allocateGPUs(ctx context.Context) error {
	if allocation, _ := r.currentPlace(); allocation != nil {
		return nil
	}
	fleet := r.model.fleet
	footprint := r.driver.Footprint(fleet.opts.StateDir, r.spec)
	allocation, err := fleet.gpus.Allocate(ctx, r.model.name, r.driver.Demand(r.spec, footprint))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allocation = allocation
	r.footprint = footprint
	return err
}

func (r *replica) releaseGPUs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.model.fleet.gpus.Release(r.allocation)
	r.allocation = nil
}

// startLocks lists the GPUs that the engine may size itself by. That is all of
// them for an engine that is known to use GPUs, and has no place of its own.
func (r *replica) startLocks() []string {
	allocation, footprint := r.currentPlace()
	usesGPUs := r.driver.NeedsGPU() || r.driver.Demand(r.spec, footprint).Cards > 0
	if allocation == nil && usesGPUs && r.driver.Unplaced != driver.Anywhere {
		return r.model.fleet.gpus.AllGPUs(r.driver.NeedsGPU())
	}
	return allocation.UUIDs()
}

// spawn completes a launch with an address and a key, and starts its process.
func (r *replica) spawn(ctx context.Context, launch driver.Launch) (*instance, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.enterStep(ctx, StateLoading)
	run := r.model.fleet.runs.NewRun()
	at, err := chooseAddress(ctx, r.spec, run)
	if err != nil {
		run.Clean()
		return nil, err
	}
	launch.ID = strings.ToLower(run.ID)
	launch.Port = at.port
	launch.Socket = at.socket
	launch.Key = r.driver.NewKey(r.spec)

	argv, env := r.driver.CommandLine(launch)
	redactor := r.spec.Redactor(launch.Key)
	command := redactor.Replace(strings.Join(argv, " "))
	output := r.model.logs.begin(r.name, time.Now(), command, redactor)
	p, err := run.Start(process.Command{
		Argv: argv, Env: env, Stop: launch.StopCommand(), ReadOutput: output.readFrom, Note: r.newNote(launch, at, command),
	})
	if err != nil {
		return nil, err
	}
	r.update(ctx, func() { r.pid = p.PID })
	return newLaunchedInstance(launch, at.url, p, output), nil
}

// An address is where an engine listens. It has a port or a socket only if we chose it.
type address struct{ url, port, socket string }

// chooseAddress finds a place that nothing else listens on.
func chooseAddress(ctx context.Context, s Spec, run *process.Run) (address, error) {
	switch {
	case s.URL != "":
		return address{url: s.URL}, checkVacant(ctx, s.URL)
	case driver.Named(s.Engine).ListensOnSocket(s):
		socket, err := run.SocketPath()
		return address{url: "http://localhost", socket: socket}, err
	}
	port, err := process.FreePort(ctx)
	return address{url: "http://" + net.JoinHostPort(process.Loopback, port), port: port}, err
}

// checkVacant fails if a server already answers at a fixed URL.
func checkVacant(ctx context.Context, url string) error {
	client := driver.NewClient(url, "", "")
	defer client.HTTP.CloseIdleConnections()
	err := client.Health(ctx)
	if failure.IsShortage(err) {
		return err
	}
	// A container's proxy may accept a connection and then reset it, so any network error counts as vacant.
	if _, noAnswer := errors.AsType[*net.OpError](err); !noAnswer {
		return fmt.Errorf("another server already listens at %s", client.BaseURL)
	}
	return nil
}

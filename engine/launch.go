package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/base/childenv"
)

// launch starts the replica's engine, or says why it could not.
func (r *replica) launch(ctx context.Context) (*instance, failure) {
	if r.spec.Engine == Attached {
		r.update(ctx, func() {
			if r.status.State == StateWaiting {
				r.enterLocked(StateLoading)
			}
		})
		return newInstance(newEndpoint(r.spec.URL, "", r.spec.APIKey), nil), failure{}
	}
	if err := checkDescriptors(); isShortage(err) {
		return nil, launchFailure(err)
	}
	program, weights, f := r.gather(ctx)
	if f != nil {
		return nil, *f
	}
	if err := r.place(ctx); err != nil {
		return nil, failure{cause: err.Error(), policy: retryWhenPresent}
	}
	rack, turns := &r.model.fleet.rack, r.turns()
	if len(turns) > 0 {
		r.enter(ctx, StateWaiting)
	}
	endTurn := rack.turn(ctx, turns)
	in, err := r.spawn(ctx, program, weights, rack.awaitMemory(ctx, r.claim))
	if err != nil {
		endTurn()
		return nil, launchFailure(err)
	}
	in.turns, in.endTurn = turns, endTurn
	return in, failure{}
}

// place sets GPU memory aside for the replica, unless it has some.
func (r *replica) place(ctx context.Context) error {
	if r.claim != nil {
		return nil
	}
	size := Weights{StateDir: r.model.fleet.opts.StateDir, Spec: r.spec}.footprint()
	c, err := r.model.fleet.rack.take(ctx, r.model.name, demandOf(r.spec, size))
	r.update(context.Background(), func() { r.claim, r.size = c, size })
	return err
}

// turns are the GPUs that the replica's engine may size itself by: all of them, if it has no place of its own.
func (r *replica) turns() (gpus []string) {
	kind := drivers[r.spec.Engine].kind
	if r.claim != nil || kind == nil || !kind.needsGPU && demandOf(r.spec, r.size).cards == 0 {
		return r.claim.uuids()
	}
	for _, device := range placeable(r.model.fleet.rack.read()) {
		gpus = append(gpus, device.UUID)
	}
	if kind.needsGPU {
		gpus = append(gpus, unplacedGPU)
	}
	return gpus
}

func (r *replica) unclaim() {
	r.model.fleet.rack.release(r.claim)
	r.update(context.Background(), func() { r.claim = nil })
}

func (r *replica) spawn(ctx context.Context, program, weights string, free map[string]uint64) (*instance, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.enter(ctx, StateLoading)
	run := r.model.fleet.runs.newRun()
	at, err := run.address(ctx, r.spec)
	if err != nil {
		run.clean()
		return nil, err
	}
	at.claim, at.free = r.claim, free
	argv, env := commandLine(r.spec, program, weights, at)
	run.Stop, run.stopEnv = replaceEach(r.spec.Stop, at.filler()), env
	output := r.model.logs.begin(r.name, strings.Join(argv, " "), append(r.spec.secrets(), at.key))
	p, err := startProcess(run, argv, env, output)
	if err != nil {
		run.Stop = nil
		run.clean()
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	r.update(ctx, func() { r.status.PID = p.pid })
	in := newInstance(newEndpoint(at.url, at.socket, at.key), p)
	in.port, in.gpus, in.freeBefore = at.port, r.claim.uuids(), free
	return in, nil
}

func (at address) filler() *strings.Replacer {
	return strings.NewReplacer(portWord, at.port, socketWord, at.socket, keyWord, at.key,
		idWord, at.id, gpusWord, strings.Join(at.claim.uuids(), ","))
}

// visible names a claim's cards to CUDA. Parts of SGLang read the list as numbers.
func (c *claim) visible(engine string) string {
	ids := c.uuids()
	for i, s := range c.seats {
		if engine == SGLang && !strings.HasPrefix(s.uuid, "MIG") {
			ids[i] = strconv.Itoa(s.index)
		}
	}
	return strings.Join(ids, ",")
}

// commandLine is the argv and environment of an engine. The key travels in the
// environment where the engine allows, since other users can read an argv.
func commandLine(spec Spec, program, weights string, at address) (argv, env []string) {
	fill := at.filler()
	env = childenv.Inherited()
	if d := drivers[spec.Engine]; d.args != nil {
		argv = append([]string{program}, d.args(spec, weights, at)...)
		if spec.Engine != LlamaCpp {
			// These fetch their own weights, and compile with tools from their environment's bin.
			env = append(childenv.Inherited("HF_TOKEN"), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
		}
	}
	if at.claim != nil {
		env = append(env, visibleDevices+"="+at.claim.visible(spec.Engine))
	}
	argv = append(argv, replaceEach(slices.Concat(spec.Command, spec.Args), fill)...)
	env = slices.Concat(env, []string{
		"LLAMA_API_KEY=" + at.key, "VLLM_API_KEY=" + at.key,
		"CUDA_DEVICE_ORDER=PCI_BUS_ID", "PYTHONUNBUFFERED=1", "VLLM_NO_USAGE_STATS=1",
	}, replaceEach(spec.Env, fill))
	return argv, env
}

// gather finds the program and the weights of an engine that has a driver.
func (r *replica) gather(ctx context.Context) (program, weights string, f *failure) {
	d, stateDir := drivers[r.spec.Engine], r.model.fleet.opts.StateDir
	if d.args == nil {
		return "", "", nil
	}
	program, err := findProgram(stateDir, r.spec)
	if err != nil {
		return "", "", &failure{cause: err.Error(), policy: retryWhenPresent}
	}
	w := Weights{StateDir: stateDir, Spec: r.spec, Progress: func(done, total int64) {
		r.update(ctx, func() { r.status.Pull = &Pull{done, total} })
	}}
	if weights, ok := w.Local(); ok {
		return program, weights, nil
	}
	if ref, _ := w.ref(); !w.needed() {
		return program, ref.String(), nil // it may be in the engine's own cache
	}
	r.enter(ctx, StatePulling)
	if weights, err = w.Fetch(ctx); err != nil {
		f := launchFailure(err)
		switch _, remote := w.ref(); {
		case isShortage(err):
		case !remote && errors.Is(err, fs.ErrNotExist):
			f.policy = retryWhenPresent
		default:
			f.policy = retrySlowly
		}
		return "", "", &f
	}
	return program, weights, nil
}

func findProgram(stateDir string, spec Spec) (string, error) {
	if spec.Binary != "" {
		return exec.LookPath(spec.Binary)
	}
	return drivers[spec.Engine].program.Find(stateDir)
}

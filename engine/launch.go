package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"launchpad/internal/childenv"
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
	program, weights, f := r.gather(ctx)
	if f != nil {
		return nil, *f
	}
	r.enter(ctx, StateLoading)
	run := r.model.fleet.runs.newRun()
	at, err := run.address(ctx, r.spec)
	if err != nil {
		run.clean()
		return nil, failure{cause: err.Error()}
	}
	argv, env := commandLine(r.spec, program, weights, at)
	output := r.model.logs.begin(strings.Join(argv, " "), append(r.spec.secrets(), at.key))
	p, err := startProcess(run, argv, env, output)
	if err != nil {
		run.clean()
		return nil, failure{cause: fmt.Sprintf("cannot start: %v", err)}
	}
	r.update(ctx, func() { r.status.PID = p.pid })
	return newInstance(newEndpoint(at.url, at.socket, at.key), p), failure{}
}

// commandLine is the argv and environment of an engine. The key travels in the
// environment where the engine allows, since other users can read an argv.
func commandLine(spec Spec, program, weights string, at address) (argv, env []string) {
	fill := strings.NewReplacer(portWord, at.port, socketWord, at.socket, keyWord, at.key)
	env = childenv.Inherited()
	if d := drivers[spec.Engine]; d.args != nil {
		argv = append([]string{program}, d.args(spec, weights, at)...)
		if spec.Engine != LlamaCpp {
			// These fetch their own weights, and compile with tools from their environment's bin.
			env = append(childenv.Inherited("HF_TOKEN"), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
		}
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
	program, err := d.program.Find(stateDir)
	if r.spec.Binary != "" {
		program, err = exec.LookPath(r.spec.Binary)
	}
	if err != nil {
		return "", "", &failure{cause: err.Error(), retry: gatherRetry}
	}
	w := Weights{StateDir: stateDir, Spec: r.spec, Progress: func(done, total int64) {
		r.update(ctx, func() { r.status.Pull = &Pull{done, total} })
	}}
	if weights, ok := w.Local(); ok {
		return program, weights, nil
	}
	if ref, remote := w.ref(); remote && r.spec.Engine != LlamaCpp {
		return program, ref.String(), nil // it may be in the engine's own cache
	}
	r.enter(ctx, StatePulling)
	if weights, err = w.Fetch(ctx); err != nil {
		return "", "", &failure{cause: err.Error(), retry: gatherRetry}
	}
	return program, weights, nil
}

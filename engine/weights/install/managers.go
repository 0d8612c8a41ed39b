package install

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"launchpad/internal/base/childenv"
)

func conda(specs ...string) method {
	return method{"conda-forge", func(ctx context.Context, dir, program string) (string, error) {
		for _, name := range []string{"micromamba", "mamba", "conda"} {
			if manager, err := exec.LookPath(name); err == nil {
				args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
				return filepath.Join(dir, "bin", program), run(ctx, manager, append(args, specs...)...)
			}
		}
		return "", errors.New("none of micromamba, mamba and conda is on PATH")
	}}
}

func pip(requirement string) method {
	return method{"PyPI", func(ctx context.Context, dir, program string) (string, error) {
		if err := run(ctx, "python3", "-m", "venv", dir); err != nil {
			return "", err
		}
		bin := filepath.Join(dir, "bin")
		return filepath.Join(bin, program), run(ctx, filepath.Join(bin, "python"), "-m", "pip", "install", "--quiet", requirement)
	}}
}

// run runs a tool that dies with ctx and with us, so that it never writes into
// a folder that the next attempt owns. Its error quotes the end of the tool's output.
func run(ctx context.Context, program string, args ...string) error {
	runtime.LockOSThread() // Pdeathsig fires when the thread that forked ends.
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = childenv.Inherited()
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return fmt.Errorf("%s: %w\n%.600s", filepath.Base(program), err, strings.Join(lines[max(0, len(lines)-3):], "\n"))
}

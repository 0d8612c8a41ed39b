//go:build agents

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// container is a new Debian system that has booted systemd. It shares the test's network, and so its loopback.
type container struct {
	t *testing.T
	// root is the container's "/", as the test sees it.
	root string
	// systemd is the id of the container's first process, as the test sees it.
	systemd string
}

// bootContainer starts a container in which the given folders can be read at their own paths.
func bootContainer(t *testing.T, folders ...string) *container {
	if os.Geteuid() != 0 {
		t.Skip("only root can boot a container")
	}
	nspawn := enginetest.Program(t, "systemd-nspawn")
	c := &container{t: t, root: filepath.Join(t.TempDir(), "root")}
	output(t, enginetest.Program(t, "debootstrap"), "--variant=minbase", "--include=systemd-sysv,dbus,ca-certificates,procps", "bookworm", c.root)

	boot := exec.Command(nspawn, "--quiet", "--boot", "--directory", c.root, "--register=no", "--keep-unit", "--console=passive")
	for _, folder := range folders {
		boot.Args = append(boot.Args, "--bind-ro", folder)
	}
	boot.Stderr = os.Stderr
	must(t, boot.Start())
	t.Cleanup(func() {
		must(t, boot.Process.Signal(syscall.SIGTERM))
		must(t, boot.Wait())
	})
	harness.Eventually(t, "the container has booted", func() bool {
		child, _ := exec.Command("pgrep", "--exact", "--parent", fmt.Sprint(boot.Process.Pid), "systemd").Output() // It fails until systemd runs.
		c.systemd = strings.TrimSpace(string(child))
		return c.systemd != "" && exec.Command("nsenter", c.enter("systemctl is-system-running")...).Run() == nil
	})
	return c
}

// shell runs a script as the container's root. It must succeed.
func (c *container) shell(script string) string {
	c.t.Helper()
	return output(c.t, "nsenter", c.enter(script)...)
}

// enter returns the arguments with which nsenter runs a script in the container.
func (c *container) enter(script string) []string {
	return []string{"--all", "--target", c.systemd, "env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "sh", "-ec", script}
}

// output runs a program, which must succeed, and returns what it printed.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

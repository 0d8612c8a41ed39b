// Package gputest builds a fake NVIDIA driver, on which tests can run the real binary.
package gputest

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"launchpad/engine/enginetest"
)

// These are the UUIDs of the driver's cards.
const (
	H100 = "GPU-5f1c0a52-7d3e-4b8a-9c61-0e2f4a6b8d10" // H100 has 80 GiB, and draws 600 W.
	L40S = "GPU-c94e7b13-2a60-4f5d-8e37-b1d9035a7c42" // L40S has 48 GiB, all free, and draws 35 W.
)

//go:embed testdata/driver.c
var source []byte

// Driver is a libnvidia-ml.so.1 and a libcuda.so.1.
type Driver struct {
	t   testing.TB
	dir string
}

// New compiles a driver.
func New(t testing.TB) Driver {
	t.Helper()
	d := Driver{t, t.TempDir()}
	for library, part := range map[string]string{"libnvidia-ml.so.1": "-DNVML", "libcuda.so.1": "-DCUDA"} {
		cc := exec.Command(enginetest.Program(t, "cc"), "-shared", "-fPIC", part, fmt.Sprintf("-DDIR=%q", d.dir), "-o", filepath.Join(d.dir, library), "-xc", "-")
		cc.Stdin = bytes.NewReader(source)
		if out, err := cc.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return d
}

// Env is the environment entry with which a daemon finds the driver.
func (d Driver) Env() string { return "LD_LIBRARY_PATH=" + d.dir }

// OnGPU is the environment entry with which a dynamically linked program holds 20 GiB of the H100.
func (d Driver) OnGPU() string { return "LD_PRELOAD=" + filepath.Join(d.dir, "libcuda.so.1") }

// Raise has the H100 raise an Xid error.
func (d Driver) Raise(code int) { d.write("xid", strconv.Itoa(code)) }

// Upgrade makes the library differ in version from the kernel module.
func (d Driver) Upgrade() { d.write("upgraded", "") }

// Hang makes calls block.
func (d Driver) Hang() { d.write("hung", "") }

func (d Driver) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/gpu"
)

// fakePython describes itself as asked, makes an environment with a copy of itself, and logs every other call.
// In that environment pip makes the programs vllm and uv. That vllm fails, as the real one does without a driver.
func fakePython(minor int, venv, headers bool) string {
	return fmt.Sprintf(`#!/bin/sh
PATH=/usr/bin:/bin
case "$*" in
*sysconfig*) echo '{"minor":%d,"venv":%t,"headers":%t}'; exit;;
"-m venv "*) mkdir -p "$3/bin"; cp "$0" "$3/bin/python";;
"-m pip install"*) echo Collecting; printf '#!/bin/sh\nexit 1' >"${0%%/*}/vllm"; chmod +x "${0%%/*}/vllm"; cp "$FAKES/real-uv" "${0%%/*}/uv";;
esac
echo "python3.%[1]d $*" >>"$FAKES/calls"
`, minor, venv, headers)
}

const fakeUV = `#!/bin/sh
PATH=/usr/bin:/bin
echo "uv $*" >>"$FAKES/calls"
[ "$1" = venv ] || exit 0
mkdir -p "$4/bin"; cp /bin/true "$4/bin/python"; cp /bin/false "$4/bin/vllm"
`

// onlyPrograms makes PATH a folder with nothing but these scripts, and returns it.
func onlyPrograms(t *testing.T, scripts map[string]string) string {
	bin := t.TempDir()
	write(t, bin+"/real-uv", fakeUV)
	for name, script := range scripts {
		write(t, filepath.Join(bin, name), script)
	}
	for name, value := range map[string]string{"PATH": bin, "FAKES": bin, "CC": "", "CXX": "", "CUDA_HOME": "", "LD_LIBRARY_PATH": ""} {
		t.Setenv(name, value)
	}
	return bin
}

func TestAPythonEngineIsInstalledWithTheBestToolsAndWithoutADriver(t *testing.T) {
	old, good := fakePython(10, true, true), fakePython(12, true, true)
	for name, c := range map[string]struct {
		programs map[string]string
		calls    []string
	}{
		"uv first":              {map[string]string{"uv": fakeUV, "python3": good}, []string{"/python3\n", "uv pip install"}},
		"uv alone":              {map[string]string{"uv": fakeUV}, []string{"--managed-python --python 3.12"}},
		"a newer Python beside": {map[string]string{"python3": old, "python3.12": good}, []string{"python3.12 -m pip install"}},
		"the one with headers":  {map[string]string{"python3": fakePython(13, true, false), "python3.12": good}, []string{"python3.12 -m venv"}},
		"only an old Python":    {map[string]string{"python3": old}, []string{uvRequirement, "--managed-python"}},
	} {
		bin := onlyPrograms(t, c.programs)
		var notes bytes.Buffer
		_, err := VLLM.Install(t.Context(), t.TempDir(), &notes)
		calls, _ := os.ReadFile(bin + "/calls")
		for _, call := range append(c.calls, "vllm==") {
			if err != nil || !strings.Contains(string(calls), call) {
				t.Errorf("%s: want %q in\n%s%v", name, call, calls, err)
			}
		}
		if strings.Contains(string(calls), "-m pip install") && !strings.Contains(notes.String(), "Collecting") {
			t.Errorf("%s: pip's progress is not in %q", name, &notes)
		}
	}
}

func TestASilentToolIsSaidToBeAtWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notes bytes.Buffer
		shown := newProgress(&notes)
		time.Sleep(10 * time.Second)
		fmt.Fprintln(shown, "Unpacking")
		time.Sleep(31 * time.Second)
		shown.stop()
		time.Sleep(time.Minute)
		if want := "Unpacking\nStill working, after 25s\nStill working, after 40s\n"; notes.String() != want {
			t.Errorf("it said %q", &notes)
		}
	})
}

func TestEachMissingPrerequisiteIsNamed(t *testing.T) {
	type box struct {
		Machine
		bin string
	}
	remove := func(name string) func(*box) { return func(b *box) { _ = os.Remove(filepath.Join(b.bin, name)) } }
	addPackage := func(b *box, name string) { write(t, b.bin+"/../lib/python3.12/site-packages/"+name+".dist-info/x", "") }
	for name, c := range map[string]struct {
		spoil     func(*box)
		installed bool
		impact    Impact
		want      string
	}{
		"nothing":       {func(*box) {}, true, 0, ""},
		"no driver yet": {func(b *box) { b.GPUs = gpu.Snapshot{} }, true, 0, ""},
		"an old driver": {func(b *box) { b.GPUs.Driver = "535.183.01" }, false, StopsEngine, "driver 580 or later"},
		"an old driver, with a wheel for it": {func(b *box) {
			b.GPUs.Driver = "535.183.01"
			addPackage(b, "nvidia_cuda_runtime_cu12-12.9.79")
		}, true, 0, ""},
		"a GPU that waits":    {func(b *box) { b.GPUs.Devices[0].AwaitsFabric = true }, true, StopsEngine, "Fabric Manager"},
		"older NVSwitches":    {func(b *box) { write(t, b.Root+"/proc/driver/nvidia-nvswitch/devices/0/x", "") }, true, StopsEngine, "Fabric Manager"},
		"no compiler":         {remove("gcc"), true, StopsEngine, "a C compiler"},
		"no nvcc":             {remove("nvcc"), true, Degrades, "nvcc"},
		"no Python":           {remove("python3"), false, StopsInstall, "venv module"},
		"no headers":          {func(b *box) { write(t, b.bin+"/python", fakePython(12, true, false)) }, true, StopsEngine, "python3.12-dev"},
		"no headers, to come": {func(b *box) { write(t, b.bin+"/python3", fakePython(11, true, false)) }, false, StopsEngine, "python3.11-dev"},
		"no shared memory":    {func(b *box) { _ = os.RemoveAll(b.Root + "/dev") }, true, Degrades, "/dev/shm"},
		"no kernels":          {func(b *box) { addPackage(b, "flashinfer_python-0.7.6") }, true, Degrades, "download-kernels"},
	} {
		t.Run(name, func(t *testing.T) {
			good := fakePython(12, true, true)
			b := box{bin: onlyPrograms(t, map[string]string{"gcc": "", "g++": "", "nvcc": "", "vllm": "", "python": good, "python3": good})}
			b.Machine = Machine{StateDir: t.TempDir(), Root: t.TempDir(), GPUs: gpu.Snapshot{Driver: "580.95.05", Devices: []gpu.Device{{}}}}
			write(t, b.Root+"/dev/shm/x", "")
			c.spoil(&b)
			var program string
			if c.installed {
				program = b.bin + "/vllm"
			}
			// The free disk is the test machine's own.
			lacks := slices.DeleteFunc(VLLM.Lacks(t.Context(), b.Machine, program), func(l Lack) bool { return slices.Contains(b.diskLacks(), l) })
			if c.want == "" && len(lacks) == 0 {
				return
			}
			if len(lacks) != 1 || c.want == "" || lacks[0].Impact != c.impact || !strings.Contains(lacks[0].Need+lacks[0].Fix, c.want) {
				t.Errorf("got %+v", lacks)
			}
		})
	}
}

func TestACardIsFoundBeforeItHasADriver(t *testing.T) {
	m := Machine{Root: t.TempDir()}
	for _, device := range [][3]string{{"1", "0x8086", "0x030000"}, {"2", "0x10de", "0x040300"}, {"3", "0x10de", "0x030200"}} {
		write(t, m.Root+"/sys/bus/pci/devices/"+device[0]+"/vendor", device[1]+"\n")
		write(t, m.Root+"/sys/bus/pci/devices/"+device[0]+"/class", device[2]+"\n")
		if m.HasNVIDIACard() != (device[0] == "3") {
			t.Errorf("after adding %v", device)
		}
	}
}

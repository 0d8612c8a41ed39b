package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"launchpad/gpu"
	"launchpad/internal/base/disk"
	"launchpad/internal/base/words"
)

const (
	// These are the oldest drivers that run programs built for CUDA 13, as the pinned wheels are, and for CUDA 12.
	driverForCUDA13 = 580
	driverForCUDA12 = 525
	// installBytes holds a Python engine, its kernels, and its wheels while they are unpacked.
	installBytes = 15 << 30
	// sharedMemoryBytes holds the queues between an engine's processes. A container gets 64 MiB unless it asks.
	sharedMemoryBytes = 1 << 30
)

// Impact is what a missing prerequisite prevents.
type Impact int

// These are the impacts, the least first.
const (
	// Degrades means that the engine is slower, or that some models do not start.
	Degrades Impact = iota
	StopsEngine
	StopsInstall
)

// A Lack is a prerequisite that the machine does not meet.
type Lack struct {
	Impact Impact
	// Need finishes the sentence "The engine needs ...".
	Need string
	Fix  string
}

// Machine is where an engine is to run.
type Machine struct {
	StateDir string
	GPUs     gpu.Snapshot
	// Root is put before /proc, /dev and /usr. Only tests set it.
	Root string
}

// Lacks lists what a Python engine needs and the machine does not have, other than a
// driver of any version. program is the engine's, or "" if it is yet to be installed.
func (p Package) Lacks(ctx context.Context, m Machine, program string) []Lack {
	if !p.IsPython() {
		return nil
	}
	lacks := slices.Concat(m.driverLacks(program), m.fabricLacks(), m.compilerLacks(), m.sharedMemoryLacks())
	if program == "" {
		return slices.Concat(lacks, m.diskLacks(), pythonLacks(findPythonTools(ctx)))
	}
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		lacks = append(lacks, headerLacks(askPython(ctx, filepath.Join(filepath.Dir(resolved), "python")))...)
	}
	if lacksKernels(program) && m.mayHaveHopper() {
		lacks = append(lacks, Lack{Degrades, "its compiled kernels, or a model's first start takes minutes longer",
			fmt.Sprintf(`run "launchpad engine install %s" again, or "vllm download-kernels" in an environment of your own`, p.engine)})
	}
	return lacks
}

// HasNVIDIACard reports whether the machine has such a GPU, even if its driver is not installed yet.
func (m Machine) HasNVIDIACard() bool {
	devices, _ := filepath.Glob(m.Root + "/sys/bus/pci/devices/*")
	return len(m.GPUs.Devices) > 0 || slices.ContainsFunc(devices, func(device string) bool {
		vendor, _ := os.ReadFile(filepath.Join(device, "vendor"))
		class, _ := os.ReadFile(filepath.Join(device, "class"))
		return strings.HasPrefix(string(vendor), "0x10de") && strings.HasPrefix(string(class), "0x03")
	})
}

func (m Machine) driverLacks(program string) []Lack {
	needed, cuda := driverForCUDA13, 13
	if findInEnvironment(program, "nvidia_cuda_runtime_cu12-*") != "" && findInEnvironment(program, "nvidia_cuda_runtime-13*") == "" {
		needed, cuda = driverForCUDA12, 12
	}
	branch, _, _ := strings.Cut(m.GPUs.Driver, ".")
	version, err := strconv.Atoi(branch)
	// NVIDIA's cuda-compat package lets an older driver run a newer CUDA.
	hasCompatibility := strings.Contains(os.Getenv("LD_LIBRARY_PATH"), "/compat")
	if err != nil || version >= needed || hasCompatibility {
		return nil
	}
	return []Lack{{StopsEngine, fmt.Sprintf("driver %d or later for its CUDA %d, and this is %s", needed, cuda, m.GPUs.Driver),
		fmt.Sprintf("upgrade NVIDIA's driver to %d or later, and reboot", needed)}}
}

func (m Machine) fabricLacks() []Lack {
	isWaiting := slices.ContainsFunc(m.GPUs.Devices, func(d gpu.Device) bool { return d.AwaitsFabric })
	// GPUs before the H100 do not say whether they wait, so for them it can only be seen whether it is installed.
	switches, _ := os.ReadDir(m.Root + "/proc/driver/nvidia-nvswitch/devices")
	isMissing := len(switches) > 0 && !onPath("nv-fabricmanager")
	if !isWaiting && !isMissing {
		return nil
	}
	return []Lack{{StopsEngine, "Fabric Manager to be running, since these GPUs are joined by NVSwitches",
		`install nvidia-fabricmanager in the driver's own version, then run "systemctl enable --now nvidia-fabricmanager"`}}
}

func (m Machine) compilerLacks() []Lack {
	var lacks []Lack
	if !onPath(os.Getenv("CC"), "gcc", "clang") {
		lacks = append(lacks, Lack{StopsEngine, "a C compiler, to build its kernels when it starts", "apt install build-essential"})
	} else if !onPath(os.Getenv("CXX"), "g++", "clang++") {
		lacks = append(lacks, Lack{Degrades, "a C++ compiler for the kernels of some models", "apt install build-essential"})
	}
	if len(m.GPUs.Devices) > 0 && m.mayHaveHopper() && !onPath("nvcc", os.Getenv("CUDA_HOME")+"/bin/nvcc", m.Root+"/usr/local/cuda/bin/nvcc") {
		lacks = append(lacks, Lack{Degrades, "nvcc for its fastest FP8 kernels, and for models with sparse attention",
			"install NVIDIA's CUDA toolkit, 12.9 or later, in /usr/local/cuda"})
	}
	return lacks
}

// mayHaveHopper is false only if every GPU is known to be older than the H100, for which the compiled kernels begin to matter.
func (m Machine) mayHaveHopper() bool {
	return len(m.GPUs.Devices) == 0 || slices.ContainsFunc(m.GPUs.Devices, func(d gpu.Device) bool { return d.ComputeCapability == nil || *d.ComputeCapability >= 9 })
}

func (m Machine) sharedMemoryLacks() []Lack {
	space, _ := disk.At(m.Root + "/dev/shm")
	if space.FreeBytes >= sharedMemoryBytes {
		return nil
	}
	return []Lack{{Degrades, fmt.Sprintf("%s free in /dev/shm to use several GPUs, and there is %s", words.Bytes(int64(sharedMemoryBytes)), words.Bytes(space.FreeBytes)),
		"make it larger; a container needs --shm-size or --ipc=host"}}
}

func (m Machine) diskLacks() []Lack {
	dir := m.StateDir
	space, err := disk.At(dir)
	for err != nil && dir != filepath.Dir(dir) { // The state directory may not be there yet.
		dir = filepath.Dir(dir)
		space, err = disk.At(dir)
	}
	if err != nil || space.FreeBytes >= installBytes {
		return nil
	}
	return []Lack{{StopsInstall, fmt.Sprintf("%s free in %s to be installed, and there is %s", words.Bytes(int64(installBytes)), dir, words.Bytes(space.FreeBytes)),
		"free some space, or move state_dir"}}
}

func pythonLacks(tools pythonTools) []Lack {
	if tools.uv == "" && tools.withVenv().Path == "" {
		return []Lack{{StopsInstall, "uv, or Python with its venv module, to be installed", "apt install python3-venv python3-dev"}}
	}
	return headerLacks(tools.best())
}

// headerLacks returns nothing for the zero python, since uv then fetches one with headers.
func headerLacks(p python) []Lack {
	if p.Path == "" || p.HasHeaders {
		return nil
	}
	return []Lack{{StopsEngine, "Python's headers, to build its kernels when it starts", "apt install python" + p.version() + "-dev"}}
}

// onPath reports whether any of the programs can be run.
func onPath(programs ...string) bool {
	return slices.ContainsFunc(programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

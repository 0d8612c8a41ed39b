package engine

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/placement"
	"launchpad/gpu"
)

func device(index int, totalGB, freeGB uint64) gpu.Device {
	return gpu.Device{UUID: fmt.Sprint("GPU-", index, "a"), Index: index, Name: "card", MemoryTotalBytes: new(totalGB * 1e9), MemoryFreeBytes: new(freeGB * 1e9)}
}

func readings(devices ...gpu.Device) func() gpu.Snapshot {
	return func() gpu.Snapshot { return gpu.Snapshot{Time: time.Now(), Devices: devices} }
}

func TestPlacementFollowsFreeMemory(t *testing.T) {
	two := readings(device(0, 24, 20), device(1, 80, 80))()
	stale, sliced, blind := two, device(0, 80, 80), device(0, 80, 80)
	stale.Stale, stale.Cause = true, "the driver hangs"
	sliced.Slices, blind.MemoryFreeBytes = []gpu.Device{device(0, 10, 10)}, nil
	sliced.Slices[0].UUID = "MIG-1"
	for _, c := range []struct {
		gpus      gpu.Snapshot
		spec      Spec
		weightsGB uint64
		want      string // in the plan or the refusal
	}{
		{two, Spec{Engine: driver.VLLM}, 60, "[GPU-1a] 80000000000"},
		{two, Spec{Engine: driver.VLLM, Replicas: 2}, 10, "--gpu-memory-utilization 0.791"},
		{two, Spec{Engine: driver.VLLM, Replicas: 3}, 10, "needs 1 whole GPU, with room for 9.31 GiB of weights. GPU 0 (card) has 0 B free of 22.4 GiB, and runs m"},
		{two, Spec{Engine: driver.VLLM}, 90, "GPU 1 (card) has 74.5 GiB free of 74.5 GiB"},
		{two, Spec{Engine: driver.VLLM, GPUs: 2}, 30, "--tensor-parallel-size 2"},
		{two, Spec{Engine: driver.VLLM, Args: []string{"--tensor_parallel_size=2"}}, 30, "[GPU-1a GPU-0a]"},
		{two, Spec{Engine: driver.SGLang, GPUs: 2}, 30, "--tp-size 2"},
		{two, Spec{Engine: driver.VLLM, MemoryGB: 12}, 5, "[GPU-0a] 12000000000"},
		{two, Spec{Engine: driver.VLLM, MemoryGB: 40}, 5, "--gpu-memory-utilization 0.5"},
		{two, Spec{Engine: driver.VLLM, MemoryGB: 40, Replicas: 3}, 5, "needs 37.3 GiB on 1 GPU"},
		{two, Spec{Engine: driver.VLLM, MemoryGB: 4}, 5, "its weights take 4.66 GiB, and memory_gb gives it only 3.73 GiB"},
		{two, Spec{Engine: driver.VLLM, Args: []string{"--gpu-memory-utilization", "0.9"}}, 5, "[GPU-1a] 72000000000"},
		{two, Spec{Engine: driver.VLLM, Devices: []string{"gpu-0A"}}, 5, "[GPU-0a]"},
		{two, Spec{Engine: driver.VLLM, Devices: []string{"7"}}, 5, "no GPU is 7"},
		{two, Spec{Engine: driver.VLLM, Env: []string{"CUDA_VISIBLE_DEVICES=0,1"}}, 5, "[GPU-0a]"},
		{two, Spec{Engine: driver.LlamaCpp}, 30, "[GPU-1a] 36500000000"},
		{two, Spec{Engine: driver.LlamaCpp}, 90, "will spread it"},
		{two, Spec{Engine: driver.LlamaCpp}, 200, "186 GiB, and 101 GiB of memory is free"},
		{two, Spec{Engine: driver.Command}, 0, "[{[] 0"},
		{stale, Spec{Engine: driver.VLLM}, 1, "unknown amount free: the driver hangs"},
		{readings(blind)(), Spec{Engine: driver.VLLM}, 1, "does not report its memory"},
		{readings(device(0, 80, 9))(), Spec{Engine: driver.VLLM}, 0, "8.38 GiB free"},
		{readings(sliced)(), Spec{Engine: driver.VLLM}, 1, "[MIG-1]"},
		{gpu.Snapshot{Cause: "no driver"}, Spec{Engine: driver.VLLM, GPUs: 1}, 1, "none can be read (no driver)"},
		{gpu.Snapshot{Cause: "no driver"}, Spec{Engine: driver.VLLM}, 1, "checked against the machine's own memory"},
	} {
		c.spec.Name = "m"
		p, _ := layOut(driver.Replicas(c.spec), placement.RoughFootprint(c.weightsGB*1e9), placement.NewAllocator(nil).Layout(c.gpus, nil), 8e9)
		if got := fmt.Sprint(p); !strings.Contains(got, c.want) {
			t.Errorf("%+v: want %q in %s", c.spec, c.want, got)
		}
	}
}

func TestAWholeCardEngineHasWhatAnUnaskedShareLeaves(t *testing.T) {
	gpus := readings(device(0, 80, 80))()
	for spec, fits := range map[*Spec]bool{{Engine: driver.LlamaCpp}: true, {Engine: driver.LlamaCpp, MemoryGB: 10}: false} {
		layout := placement.NewAllocator(nil).Layout(gpus, nil)
		_, err := layout.Add("small", driver.Named(driver.LlamaCpp).Demand(*spec, placement.Footprint{Total: 10e9}))
		check(t, err)
		if big, err := layout.Add("big", driver.Named(driver.VLLM).Demand(Spec{}, placement.Footprint{})); (err == nil) != fits || fits && big.Shares[0].Bytes != 70e9 {
			t.Errorf("beside %+v: %v", spec, err)
		}
	}
}

func TestStartsOnOneGPUTakeTurns(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{GPUs: readings(device(0, 80, 80), device(1, 80, 80))})
	var specs []Spec
	for i, card := range []string{"0", "0", "1"} {
		spec := child(t, enginetest.Child{LoadedFile: dir + "/loaded"})
		spec.Name, spec.MemoryGB, spec.Devices = fmt.Sprint("m", i), 30, []string{card}
		specs = append(specs, spec)
	}
	check(t, f.Apply(specs))
	a, b, c := f.Models()[0], f.Models()[1], f.Models()[2]
	eventually(t, "a start on each card", func() bool {
		return pidOf(a)+pidOf(b) != 0 && pidOf(c) != 0 && len(a.Status().Replicas[0].GPUs)+len(b.Status().Replicas[0].GPUs) == 2
	})
	pause(t.Context(), 50*time.Millisecond)
	if pidOf(a) != 0 && pidOf(b) != 0 {
		t.Error("two load on one card")
	}
	check(t, os.WriteFile(dir+"/loaded", nil, 0o600))
	ready(t, a)
	ready(t, b)
	if env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pidOf(c))); !strings.Contains(string(env), "CUDA_VISIBLE_DEVICES=GPU-1a\x00") {
		t.Error("it was not given its card by UUID")
	}
}

func TestARestartWaitsForMemoryButNotForADriverThatHangs(t *testing.T) {
	var now atomic.Pointer[gpu.Snapshot]
	var reads atomic.Int64
	set := func(s gpu.Snapshot) { s.Time = time.Now().Add(time.Hour); now.Store(&s) }
	set(readings(device(0, 80, 80))())
	spec := child(t, enginetest.Child{})
	spec.GPUs = 1
	m := apply(t, openFleet(t, Options{GPUs: func() gpu.Snapshot { reads.Add(1); return *now.Load() }}), spec)
	ready(t, m)
	set(readings(device(0, 80, 1))())
	m.Restart()
	before := reads.Load()
	eventually(t, "many readings", func() bool { return reads.Load() > before+5 })
	if m.Status().State != StateWaiting {
		t.Errorf("it is %s", m.Status().State)
	}
	set(readings(device(0, 80, 80))())
	ready(t, m)
	set(gpu.Snapshot{Devices: now.Load().Devices, Stale: true, Cause: "the driver hangs"})
	m.Restart()
	ready(t, m)
}

func TestTheSmokeTestSaysWhetherTheEngineIsOnItsGPU(t *testing.T) {
	for _, want := range []Verdict{VerdictPassed, VerdictWarning} {
		workers := t.TempDir() + "/workers"
		f := openFleet(t, Options{GPUs: func() gpu.Snapshot {
			card := device(0, 80, 80)
			if text, err := os.ReadFile(workers); err == nil {
				p := gpu.Process{} // with no groups, its pid is from another namespace and only looks like ours
				_, _ = fmt.Sscan(string(text), &p.PID)
				if group, _ := syscall.Getpgid(int(p.PID)); want == VerdictPassed {
					p.Groups = []int{group}
				}
				card.Processes = []gpu.Process{p}
			}
			return readings(card)()
		}})
		spec := child(t, enginetest.Child{WorkerFile: workers})
		spec.GPUs = 1
		if d := outcome(t, deploy(t, f, spec)); d.Stage != StageDone || d.Smoke[3].Verdict != want {
			t.Errorf("want %s, got %+v", want, d)
		}
	}
}

//go:build cgo

package gpu

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == SamplerCommand {
		if RunSampler(context.Background(), os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// A frame is one line of the recording: what each NVML call returned.
type frame map[string]json.RawMessage

func recording(t *testing.T) (frames []frame) {
	data, err := os.ReadFile("../testdata/h100-nvml.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var head struct{ Static frame }
	for line := range bytes.Lines(data) {
		f := frame{}
		if json.Unmarshal(line, &f) != nil || json.Unmarshal(line, &head) != nil {
			t.Fatalf("bad line %s", line)
		}
		if f["t_ms"] != nil {
			for call, result := range head.Static {
				f[call] = result
			}
			frames = append(frames, f)
		}
	}
	return frames
}

// replay answers a call from the current frame; a call that is absent is not supported.
func replay[T any](f *frame, call string) func() (T, nvml.Return) {
	return func() (value T, _ nvml.Return) {
		if json.Unmarshal((*f)[call], &value) != nil {
			return value, nvml.ERROR_NOT_SUPPORTED
		}
		return value, nvml.SUCCESS
	}
}

func mockDevice(f *frame) *mock.Device {
	return &mock.Device{
		GetUUIDFunc:                      func() (string, nvml.Return) { return "GPU-1", nvml.SUCCESS },
		GetCudaComputeCapabilityFunc:     func() (int, int, nvml.Return) { return 0, 0, nvml.ERROR_NOT_SUPPORTED },
		GetGpuFabricInfoFunc:             func() (nvml.GpuFabricInfo, nvml.Return) { return nvml.GpuFabricInfo{}, nvml.ERROR_NOT_SUPPORTED },
		GetNameFunc:                      replay[string](f, "GetName"),
		GetMemoryInfoFunc:                replay[nvml.Memory](f, "GetMemoryInfo"),
		GetMemoryInfo_v2Func:             replay[nvml.Memory_v2](f, "GetMemoryInfo_v2"),
		GetComputeRunningProcessesFunc:   replay[[]nvml.ProcessInfo](f, "GetComputeRunningProcesses"),
		GetUtilizationRatesFunc:          replay[nvml.Utilization](f, "GetUtilizationRates"),
		GetPowerUsageFunc:                replay[uint32](f, "GetPowerUsage"),
		GetPowerManagementLimitFunc:      replay[uint32](f, "GetPowerManagementLimit"),
		GetTotalEnergyConsumptionFunc:    replay[uint64](f, "GetTotalEnergyConsumption"),
		GetCurrentClocksEventReasonsFunc: replay[uint64](f, "GetCurrentClocksEventReasons"),
		RegisterEventsFunc: func(uint64, nvml.EventSet) nvml.Return {
			_, ret := replay[bool](f, "RegisterEvents_xid")()
			return ret
		},
		GetMigModeFunc: func() (int, int, nvml.Return) { return 0, 0, nvml.SUCCESS },
		GetTemperatureFunc: func(nvml.TemperatureSensors) (uint32, nvml.Return) {
			return replay[uint32](f, "GetTemperature")()
		},
		GetTotalEccErrorsFunc: func(nvml.MemoryErrorType, nvml.EccCounterType) (uint64, nvml.Return) {
			return replay[uint64](f, "GetTotalEccErrors_uncorrected_volatile")()
		},
	}
}

// mockLibrary has the given devices; a nil one is lost.
func mockLibrary(devices ...nvml.Device) *mock.Interface {
	return &mock.Interface{
		InitFunc:                   func() nvml.Return { return nvml.SUCCESS },
		EventSetCreateFunc:         func() (nvml.EventSet, nvml.Return) { return nil, nvml.ERROR_NOT_SUPPORTED },
		ShutdownFunc:               func() nvml.Return { return nvml.SUCCESS },
		SystemGetDriverVersionFunc: func() (string, nvml.Return) { return "580.178.04", nvml.SUCCESS },
		DeviceGetCountFunc:         func() (int, nvml.Return) { return len(devices), nvml.SUCCESS },
		DeviceGetHandleByIndexFunc: func(i int) (nvml.Device, nvml.Return) {
			if devices[i] == nil {
				return nil, nvml.ERROR_GPU_IS_LOST
			}
			return devices[i], nvml.SUCCESS
		},
	}
}

func TestSamplerReportsARecordedH100(t *testing.T) {
	frames := recording(t)
	synctest.Test(t, func(t *testing.T) {
		var now frame
		lib, rest := mockLibrary(mockDevice(&now)), frames
		lib.DeviceGetCountFunc = func() (int, nvml.Return) {
			if len(rest) == 0 {
				return 0, nvml.ERROR_GPU_IS_LOST
			}
			now, rest = rest[0], rest[1:]
			return 1, nvml.SUCCESS
		}
		var out bytes.Buffer
		if err := sampleLibrary(t.Context(), lib, &out); err != nil {
			t.Fatal(err)
		}
		var got []Snapshot
		if err := json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ",")+"]"), &got); err != nil {
			t.Fatal(err)
		}
		if len(got) != len(frames)+1 || !strings.Contains(got[len(frames)].Cause, "off the bus") {
			t.Fatalf("%d snapshots of %d frames, ending in %+v", len(got), len(frames), got[len(got)-1])
		}
		idle, busy := got[0].Devices[0], got[10].Devices[0]
		if *idle.MemoryUsedBytes != 0 || *idle.UtilizationPercent != 0 || idle.Throttling != nil || *idle.PowerLimitWatts != 700 {
			t.Errorf("the idle card reads %s", show(idle))
		}
		if *busy.UtilizationPercent != 100 || *busy.PowerWatts != 699.347 || *busy.TemperatureCelsius != 61 ||
			*busy.EnergyMillijoules != 4574275 || *busy.Processes[0].MemoryBytes != 43866128384 ||
			!slices.Equal(busy.Throttling, []string{"power cap"}) {
			t.Errorf("the busy card reads %s", show(busy))
		}
	})
}

func show(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestUnsupportedReadingsAreAbsentNotZero(t *testing.T) {
	s := readAll(mockLibrary(mockDevice(&frame{}), nil), time.Now())
	const want = `[{"uuid":"GPU-1","index":0,"name":""},{"uuid":"","index":1,"name":"","cause":"the GPU has fallen off the bus"}]`
	if got := show(s.Devices); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAUnifiedDeviceReportsHostMemoryWithHeadroom(t *testing.T) {
	d := readAll(mockLibrary(mockDevice(&frame{"GetName": []byte(`"NVIDIA GB10"`)})), time.Now()).Devices[0]
	if !d.UnifiedMemory || *d.MemoryFreeBytes+*d.MemoryUsedBytes >= *d.MemoryTotalBytes {
		t.Errorf("got %s", show(d))
	}
}

func TestMIGSlicesAreListed(t *testing.T) {
	parent := mockDevice(&frame{})
	parent.GetMigModeFunc = func() (int, int, nvml.Return) { return nvml.DEVICE_MIG_ENABLE, 0, nvml.SUCCESS }
	parent.GetMaxMigDeviceCountFunc = func() (int, nvml.Return) { return 7, nvml.SUCCESS }
	parent.GetMigDeviceHandleByIndexFunc = func(i int) (nvml.Device, nvml.Return) {
		if i != 3 {
			return nil, nvml.ERROR_NOT_FOUND
		}
		return mockDevice(&frame{"GetMemoryInfo": []byte(`{"Total":10}`)}), nvml.SUCCESS
	}
	d := readAll(mockLibrary(parent), time.Now()).Devices[0]
	if d.MemoryTotalBytes != nil || len(d.Slices) != 1 || *d.Slices[0].MemoryTotalBytes != 10 {
		t.Errorf("got %s", show(d))
	}
}

func TestEagerBindingAndAnOldDriverAreSurvived(t *testing.T) {
	t.Setenv("LD_BIND_NOW", "1")
	if s := NewMonitor(Options{}).Once(t.Context()); strings.Contains(s.Cause, "sampler failed") {
		t.Fatalf("%s; after upgrading go-nvml, run go generate ./gpu", s.Cause)
	}

	dir := t.TempDir()
	cc := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", filepath.Join(dir, "libnvidia-ml.so.1"), "testdata/old_driver.c")
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("LD_LIBRARY_PATH", dir)
	s := NewMonitor(Options{}).Once(t.Context())
	if got := show(s.Devices); got != `[{"uuid":"GPU-old","index":0,"name":"","temperature_celsius":42}]` {
		t.Errorf("got %s, cause %q", got, s.Cause)
	}
}

func TestAGPUThatWaitsForFabricManagerSaysSo(t *testing.T) {
	for state, waits := range map[uint8]bool{nvml.GPU_FABRIC_STATE_NOT_SUPPORTED: false, nvml.GPU_FABRIC_STATE_IN_PROGRESS: true, nvml.GPU_FABRIC_STATE_COMPLETED: false} {
		card := mockDevice(&recording(t)[0])
		card.GetCudaComputeCapabilityFunc = func() (int, int, nvml.Return) { return 8, 9, nvml.SUCCESS }
		card.GetGpuFabricInfoFunc = func() (nvml.GpuFabricInfo, nvml.Return) { return nvml.GpuFabricInfo{State: state}, nvml.SUCCESS }
		if d, _ := readGPU(card, 0); d.AwaitsFabric != waits || *d.ComputeCapability != 8.9 {
			t.Errorf("in state %d: %+v", state, d)
		}
	}
}

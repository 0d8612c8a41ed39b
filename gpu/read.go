//go:build cgo

package gpu

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// readAll takes a snapshot through an initialised NVML.
func readAll(lib nvml.Interface, now time.Time) Snapshot {
	count, ret := lib.DeviceGetCount()
	if ret != nvml.SUCCESS {
		return unreadable(ret)
	}
	s := Snapshot{Time: now}
	s.Driver, _ = lib.SystemGetDriverVersion()
	failed := Snapshot{Cause: "the NVIDIA driver sees no GPU"}
	readable := false
	for i := range count {
		d := Device{Index: i}
		handle, ret := lib.DeviceGetHandleByIndex(i)
		if ret == nvml.SUCCESS {
			d, ret = readGPU(handle, i)
		}
		if ret == nvml.SUCCESS {
			readable = true
		} else {
			failed = unreadable(ret)
			d.Cause = failed.Cause
		}
		s.Devices = append(s.Devices, d)
	}
	if !readable {
		return failed
	}
	return s
}

func readGPU(h nvml.Device, index int) (Device, nvml.Return) {
	d, ret := identify(h, index)
	if ret != nvml.SUCCESS {
		return d, ret
	}
	use, ret := h.GetUtilizationRates()
	d.UtilizationPercent = reading(use.Gpu, ret)
	d.PowerWatts = watts(h.GetPowerUsage())
	d.PowerLimitWatts = watts(h.GetPowerManagementLimit())
	d.EnergyMillijoules = reading(h.GetTotalEnergyConsumption())
	d.TemperatureCelsius = reading(h.GetTemperature(nvml.TEMPERATURE_GPU))
	d.UncorrectedECC = reading(h.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC))
	d.Throttling = readThrottling(h)
	major, minor, ret := h.GetCudaComputeCapability()
	d.ComputeCapability = reading(float64(10*major+minor)/10, ret)
	fabric, ret := h.GetGpuFabricInfo()
	isPending := fabric.State == nvml.GPU_FABRIC_STATE_NOT_STARTED || fabric.State == nvml.GPU_FABRIC_STATE_IN_PROGRESS
	d.AwaitsFabric = ret == nvml.SUCCESS && isPending
	d.Slices = readSlices(h, index)
	return d, nvml.SUCCESS
}

// identify reads what a GPU and a MIG slice have in common.
func identify(h nvml.Device, index int) (Device, nvml.Return) {
	d := Device{Index: index}
	uuid, ret := h.GetUUID()
	if ret != nvml.SUCCESS {
		return d, ret
	}
	d.UUID = uuid
	d.Name, _ = h.GetName()
	readMemory(h, &d)
	processes, _ := h.GetComputeRunningProcesses()
	for _, p := range processes {
		process := Process{PID: p.Pid, Groups: groupsOf(os.DirFS("/proc"), int(p.Pid))}
		if p.UsedGpuMemory != math.MaxUint64 {
			// NVML gives the greatest number for "not available".
			process.MemoryBytes = &p.UsedGpuMemory
		}
		d.Processes = append(d.Processes, process)
	}
	return d, nvml.SUCCESS
}

func readMemory(h nvml.Device, d *Device) {
	if m, ret := h.GetMemoryInfo_v2(); ret == nvml.SUCCESS {
		d.MemoryTotalBytes = &m.Total
		d.MemoryUsedBytes = &m.Used
		d.MemoryFreeBytes = &m.Free
	} else if m, ret := h.GetMemoryInfo(); ret == nvml.SUCCESS {
		d.MemoryTotalBytes = &m.Total
		d.MemoryUsedBytes = &m.Used
		d.MemoryFreeBytes = &m.Free
	} else if unified.MatchString(d.Name) {
		meminfo, _ := os.ReadFile("/proc/meminfo")
		hostMemory(string(meminfo), d)
	}
}

var (
	// unified matches the GPUs that are known to share the host's memory.
	unified    = regexp.MustCompile(`\b(GB10|Thor|Orin)\b`)
	memoryLine = regexp.MustCompile(`(?s)MemTotal:\s+(\d+) kB.*MemAvailable:\s+(\d+) kB`)
)

// hostMemory leaves a tenth of the host's memory out of what is free, for the system.
func hostMemory(meminfo string, d *Device) {
	m := memoryLine.FindStringSubmatch(meminfo)
	if m == nil {
		return
	}
	total, _ := strconv.ParseUint(m[1], 10, 64)
	available, _ := strconv.ParseUint(m[2], 10, 64)
	d.UnifiedMemory = true
	d.MemoryTotalBytes = new(total << 10)
	d.MemoryUsedBytes = new((total - available) << 10)
	d.MemoryFreeBytes = new((available - min(available, total/10)) << 10)
}

func readThrottling(h nvml.Device) (reasons []string) {
	bits, ret := h.GetCurrentClocksEventReasons()
	for _, reason := range []struct {
		mask uint64
		name string
	}{
		{nvml.ClocksEventReasonSwPowerCap, powerCap},
		{nvml.ClocksEventReasonSwThermalSlowdown | nvml.ClocksThrottleReasonHwThermalSlowdown, "temperature"},
		{nvml.ClocksThrottleReasonHwPowerBrakeSlowdown, "power brake"},
		{nvml.ClocksThrottleReasonHwSlowdown, "hardware slowdown"},
	} {
		if ret == nvml.SUCCESS && bits&reason.mask != 0 {
			reasons = append(reasons, reason.name)
		}
	}
	return reasons
}

func readSlices(h nvml.Device, index int) (slices []Device) {
	if mode, _, ret := h.GetMigMode(); ret != nvml.SUCCESS || mode != nvml.DEVICE_MIG_ENABLE {
		return nil
	}
	count, _ := h.GetMaxMigDeviceCount()
	for i := range count {
		if handle, ret := h.GetMigDeviceHandleByIndex(i); ret == nvml.SUCCESS {
			if d, ret := identify(handle, index); ret == nvml.SUCCESS {
				slices = append(slices, d)
			}
		}
	}
	return slices
}

func reading[T any](value T, ret nvml.Return) *T {
	if ret != nvml.SUCCESS {
		return nil
	}
	return &value
}

func watts(milliwatts uint32, ret nvml.Return) *float64 {
	return reading(float64(milliwatts)/1000, ret)
}

// Package gpu reads NVIDIA GPUs through NVML.
//
// NVML can hang in the driver or crash on a missing symbol, so it is only ever
// called in a child process: RunSampler prints snapshots, and a Monitor keeps
// the latest.
package gpu

import (
	"slices"
	"time"
)

// Snapshot is every GPU at one moment.
type Snapshot struct {
	// Time is when Devices were read; zero before the first reading.
	Time    time.Time `json:"time,omitzero"`
	Driver  string    `json:"driver,omitempty"`
	Devices []Device  `json:"devices"`
	// Stale says that Devices are the last good readings, and no longer current.
	Stale bool `json:"stale"`
	// Cause says why there are no Devices, or why they are stale.
	Cause string `json:"cause,omitempty"`
	// Fault classes the Cause. It is empty on a machine that simply has no NVIDIA GPU.
	Fault Fault `json:"fault,omitempty" enum:"not_loaded,broken"`
	// Pending is true until the first reading, or the first failure to read, has arrived.
	Pending bool `json:"-"`
	// Xids are the errors raised since the snapshot before. Only Monitor.Readings has them.
	Xids []Xid `json:"xids,omitempty" hidden:"true"`
}

// Fault is a class of reasons why an installed driver gives no readings.
type Fault string

// The faults.
const (
	// NotLoaded says that the driver's library is installed, and its kernel module is not running.
	NotLoaded Fault = "not_loaded"
	// Broken says that the driver hangs, crashes, is half upgraded or refuses us.
	Broken Fault = "broken"
)

// Device is one GPU, or one MIG slice of it. A reading that the device does
// not give is nil, never zero.
type Device struct {
	UUID string `json:"uuid"`
	// Index is NVML's number for the GPU, which may differ from CUDA's. A slice has its parent's.
	Index int    `json:"index"`
	Name  string `json:"name"`
	// Cause says why the device cannot be read at all.
	Cause string `json:"cause,omitempty"`
	// ComputeCapability is CUDA's number for the GPU's generation, such as 9.0 for an H100.
	ComputeCapability *float64 `json:"compute_capability,omitempty"`
	// AwaitsFabric says that the GPU is behind NVSwitches which Fabric Manager has not set up, so that CUDA cannot use it.
	AwaitsFabric bool `json:"awaits_fabric,omitempty"`

	UtilizationPercent *uint32 `json:"utilization_percent,omitempty"`
	MemoryTotalBytes   *uint64 `json:"memory_total_bytes,omitempty"`
	// MemoryUsedBytes leaves out the driver's reserve.
	MemoryUsedBytes *uint64 `json:"memory_used_bytes,omitempty"`
	MemoryFreeBytes *uint64 `json:"memory_free_bytes,omitempty"`
	// UnifiedMemory says that the memory figures are the host's, which the GPU shares.
	UnifiedMemory bool `json:"unified_memory,omitempty"`

	PowerWatts      *float64 `json:"power_watts,omitempty"`
	PowerLimitWatts *float64 `json:"power_limit_watts,omitempty"`
	// EnergyMillijoules counts from when the driver was loaded.
	EnergyMillijoules  *uint64 `json:"energy_millijoules,omitempty"`
	TemperatureCelsius *uint32 `json:"temperature_celsius,omitempty"`
	UncorrectedECC     *uint64 `json:"uncorrected_ecc_errors,omitempty"`
	// XidsWatched says that the driver reports this device's Xid errors to us.
	XidsWatched bool `json:"xids_watched,omitempty"`
	// Throttling names what holds the clocks down. "power cap" is normal at full load.
	Throttling []string `json:"throttling,omitempty"`

	Processes []Process `json:"processes,omitempty"`
	Slices    []Device  `json:"mig_slices,omitempty"`
}

// Process is a user of a GPU's memory.
type Process struct {
	// PID may belong to another PID namespace. Never signal it.
	PID         uint32  `json:"pid"`
	MemoryBytes *uint64 `json:"memory_bytes,omitempty"`
	// Groups are the process groups of the process and its ancestors, in our PID
	// namespace. There are none unless PID names a CUDA process here.
	Groups []int `json:"process_groups,omitempty"`
}

// BelongsTo reports whether the process is in the group that leader leads, or descends from it.
func (p Process) BelongsTo(leader int) bool { return slices.Contains(p.Groups, leader) }

// Users lists the processes on a GPU, or on its slices if it has any.
func (d Device) Users() (users []Process) {
	for _, slice := range d.Slices {
		users = append(users, slice.Processes...)
	}
	if len(users) == 0 {
		return d.Processes
	}
	return users
}

// Slowdowns is Throttling without the power cap, which normally holds a busy GPU's clocks.
func (d Device) Slowdowns() []string {
	return slices.DeleteFunc(slices.Clone(d.Throttling), func(reason string) bool { return reason == powerCap })
}

const powerCap = "power cap"

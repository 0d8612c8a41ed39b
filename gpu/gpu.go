// Package gpu reads NVIDIA GPUs through NVML.
//
// NVML can hang in the driver or crash on a missing symbol, so it is only ever
// called in a child process: RunSampler prints snapshots, and a Monitor keeps
// the latest.
package gpu

import "time"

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
}

// Device is one GPU, or one MIG slice of it. A reading that the device does
// not give is nil, never zero.
type Device struct {
	UUID  string `json:"uuid"`
	Index int    `json:"index"` // NVML's, which is not CUDA's; a slice has its parent's
	Name  string `json:"name"`
	// Cause says why the device cannot be read at all.
	Cause string `json:"cause,omitempty"`

	UtilizationPercent *uint32 `json:"utilization_percent,omitempty"`
	MemoryTotalBytes   *uint64 `json:"memory_total_bytes,omitempty"`
	MemoryUsedBytes    *uint64 `json:"memory_used_bytes,omitempty"` // without the driver's reserve
	MemoryFreeBytes    *uint64 `json:"memory_free_bytes,omitempty"`
	// UnifiedMemory says that the memory figures are the host's, which the GPU shares.
	UnifiedMemory bool `json:"unified_memory,omitempty"`

	PowerWatts         *float64 `json:"power_watts,omitempty"`
	PowerLimitWatts    *float64 `json:"power_limit_watts,omitempty"`
	EnergyMillijoules  *uint64  `json:"energy_millijoules,omitempty"` // since the driver loaded
	TemperatureCelsius *uint32  `json:"temperature_celsius,omitempty"`
	UncorrectedECC     *uint64  `json:"uncorrected_ecc_errors,omitempty"`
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
}

// Package driver holds all that differs between kinds of engine. No other
// package of the fleet branches on the kind.
//
// A Driver is one value of a model's engine key: the settings that it takes,
// how it is started and what it asks of the GPUs. A Server is one family of
// running engines: how to question it and what requests it accepts. They are
// apart because a command or an attached URL can turn out to be any server.
//
// To add an engine, write one file like vllm.go, and list its Driver and its
// Server in this file.
package driver

import (
	"os/exec"
	"slices"

	"launchpad/engine/failure"
	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
)

var (
	drivers = []*Driver{vllmDriver, sglangDriver, llamaDriver, commandDriver, attachedDriver}
	servers = []*Server{vllmServer, sglangServer, llamaServer, ollamaServer}
)

// Driver is one kind of engine.
type Driver struct {
	// Name is the value of the engine key, and Title is how people write it.
	Name  string
	Title string
	// External is true if somebody else runs the engine, so that nothing is started for it.
	External bool
	// Package is the engine's program. It is nil unless Launchpad knows how to
	// start that program, and to get weights for it.
	Package *install.Package
	// Server is what the engine is once it runs. If it is nil, the engine is asked.
	Server *Server
	// Unplaced says where the engine runs if it has no allocation.
	Unplaced Unplaced
	// EightBitCache is how the engine is told to keep its KV cache in 8 bits. It is nil if that is not known.
	EightBitCache *Tuning
	// OneContextPerSlot is true if each slot keeps one context in the cache, however short.
	OneContextPerSlot bool

	// requiredKey must be set, optionalKeys may be, and the other keys that setKeys lists may not.
	requiredKey  string
	optionalKeys []string
	// reservedFlags are set by Launchpad, so args may not set them.
	reservedFlags []string
	// tuningFlags are those that an administrator may set outside the config file.
	tuningFlags []string
	// fileOnly is true if the engine itself can be chosen only in the config file.
	fileOnly bool
	// validate, if set, makes the checks that only this engine needs.
	validate func(spec.Spec) error

	weightFormat hub.Format
	// downloadsWeights is true if the engine can take a hub name in place of a path.
	downloadsWeights bool
	// footprint measures the weights at a path.
	footprint func(s spec.Spec, path string) placement.Footprint
	// demand completes what the settings alone ask of the GPUs. If it is nil, the engine is not placed.
	demand func(s spec.Spec, size placement.Footprint, asked placement.Demand) placement.Demand
	// needsWindow is true if the engine must be told a window, and does not take the largest that fits.
	needsWindow bool

	// usesSocket is true if the engine can listen on a Unix socket.
	usesSocket bool
	// args returns the flags that come before the model's own.
	args func(Launch) []string
	// hostCache is nil for an engine that Launchpad gives no host cache.
	hostCache *hostCacheRules
	// inheritedEnv, if set, replaces the daemon's environment as the base of the engine's.
	inheritedEnv func(Launch) []string
	// gpusByIndex is true if the engine cannot read UUIDs in CUDA_VISIBLE_DEVICES.
	gpusByIndex bool
	// explainExit, if set, returns a better cause than plain for an exit that no line of the log explains, or else plain.
	explainExit func(exit Exit, plain error) error
}

// A Tuning is a setting that an administrator can be advised to make.
type Tuning struct {
	// Flags are those with which the setting is made, in any way.
	Flags []string
	// Args is what to add to the model's args.
	Args string
}

// Unplaced says where an engine runs that has no allocation.
type Unplaced int

const (
	// OnAnyGPU engines take whichever GPUs they find.
	OnAnyGPU Unplaced = iota
	// OnHostMemory engines use the machine's own memory for what does not fit on GPUs.
	OnHostMemory
	// Anywhere engines may or may not use a GPU.
	Anywhere
)

// Named returns the driver for a value of the engine key. For any other value,
// which Validate refuses, it returns a driver with no name that can do nothing.
func Named(name string) *Driver {
	for _, d := range drivers {
		if d.Name == name {
			return d
		}
	}
	return &Driver{}
}

// All lists the drivers.
func All() []*Driver { return slices.Clone(drivers) }

// Installable lists the names of the drivers that have a Package.
func Installable() []string {
	var names []string
	for _, d := range drivers {
		if d.Package != nil {
			names = append(names, d.Name)
		}
	}
	return names
}

// NeedsGPU reports whether the engine is known not to run without a GPU.
func (d *Driver) NeedsGPU() bool { return d.Server != nil && d.Server.NeedsGPU }

// FindProgram returns the path of the engine's program, or "" if the driver has no Package.
func (d *Driver) FindProgram(stateDir string, s spec.Spec) (path string, err error) {
	switch {
	case d.Package == nil:
	case s.Binary != "":
		path, err = exec.LookPath(s.Binary)
	default:
		path, err = d.Package.Find(stateDir)
	}
	return path, failure.Wrap(failure.MissingProgram, err)
}

package driver

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/internal/base/childenv"
)

// Launch is all that is decided for one start of an engine.
type Launch struct {
	Spec spec.Spec
	// Program and Weights are empty for a driver with no Package.
	Program string
	Weights string
	// Checkpoint and Footprint describe the weights, as far as they can be read.
	Checkpoint Checkpoint
	Footprint  placement.Footprint
	// ID names this start.
	ID string
	// The engine is to listen on Port or on Socket, unless the Spec has a fixed URL, and to demand Key.
	Port   string
	Socket string
	Key    string
	// Allocation is nil for an engine that starts without a place.
	Allocation *placement.Allocation
	// FreeBytes is the free memory of each GPU just before the start, where known.
	FreeBytes map[string]uint64
	// HostCache is zero for a start that is to get no flags for one.
	HostCache hostcache.Grant
}

// ListensOnSocket reports whether the engine is to get a Unix socket, and not a port.
func (d *Driver) ListensOnSocket(s spec.Spec) bool {
	return d.usesSocket || s.Mentions(spec.SocketPlaceholder)
}

// NewKey returns the API key for one start: the model's own if its engine takes one, and otherwise a random one.
func (d *Driver) NewKey(s spec.Spec) string {
	if s.APIKey != "" && slices.Contains(d.optionalKeys, "api_key") {
		return s.APIKey
	}
	return rand.Text()
}

// CommandLine returns the engine's argv and environment.
func (d *Driver) CommandLine(l Launch) (argv, env []string) {
	if d.args != nil {
		argv = append([]string{l.Program}, d.args(l)...)
	}
	if l.HostCache.WritesFlags {
		argv = append(argv, d.hostCache.args(l)...)
	}
	argv = slices.Concat(argv, l.fill(l.Spec.Command), l.fill(l.Spec.Args))

	env = childenv.Inherited()
	if d.inheritedEnv != nil {
		env = d.inheritedEnv(l)
	}
	if l.Allocation != nil {
		env = append(env, spec.VisibleDevices+"="+d.visibleDevices(l.Allocation))
	}
	// Every engine gets these, because a command may run any of the others. The
	// key travels here where the engine allows, since other users can read an argv.
	env = append(env, "LLAMA_API_KEY="+l.Key, "VLLM_API_KEY="+l.Key,
		"CUDA_DEVICE_ORDER=PCI_BUS_ID", "PYTHONUNBUFFERED=1", "VLLM_NO_USAGE_STATS=1")
	return argv, append(env, l.fill(l.Spec.Env)...)
}

// StopCommand returns the argv that ends this start, if the Spec has one.
func (l Launch) StopCommand() []string { return l.fill(l.Spec.Stop) }

// fill replaces the placeholders in words.
func (l Launch) fill(words []string) []string {
	return spec.ReplaceEach(words, strings.NewReplacer(
		spec.PortPlaceholder, l.Port,
		spec.SocketPlaceholder, l.Socket,
		spec.KeyPlaceholder, l.Key,
		spec.IDPlaceholder, l.ID,
		spec.GPUsPlaceholder, strings.Join(l.Allocation.UUIDs(), ","),
	))
}

func (d *Driver) visibleDevices(allocation *placement.Allocation) string {
	ids := allocation.UUIDs()
	for i, share := range allocation.Shares {
		if d.gpusByIndex && !strings.HasPrefix(share.UUID, "MIG") { // A MIG slice has no index of its own.
			ids[i] = strconv.Itoa(share.Index)
		}
	}
	return strings.Join(ids, ",")
}

// PreviewCommand returns the command that a start would run, with placeholders and without secrets.
func (d *Driver) PreviewCommand(s spec.Spec, allocation *placement.Allocation) string {
	return d.PreviewLaunch(Launch{Spec: s, Allocation: allocation})
}

// PreviewLaunch returns the command that a launch would run, with placeholders and without secrets.
func (d *Driver) PreviewLaunch(l Launch) string {
	l.Spec = l.Spec.Redacted()
	l.Weights = cmp.Or(l.Weights, l.Spec.Source)
	l.ID = spec.IDPlaceholder
	l.Port = spec.PortPlaceholder
	l.Socket = spec.SocketPlaceholder
	l.Key = spec.KeyPlaceholder
	if d.Package != nil {
		l.Program = d.Package.Program()
	}
	argv, _ := d.CommandLine(l)
	return strings.Join(argv, " ")
}

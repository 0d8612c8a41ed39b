package engine

import "launchpad/engine/weights/install"

// A driver is one value of Spec.Engine: the keys it takes and how it is started.
type driver struct {
	needs    string   // the key that must be set
	takes    []string // the optional keys that apply
	reserved []string // flags that Args may not set

	// The rest is set for the engines that we know how to start.
	program install.Package
	socket  bool // it can listen on a Unix socket
	kind    *serverKind
	// args are the flags that come before Spec.Args.
	args func(spec Spec, weights string, at address) []string
}

var (
	localKeys   = []string{"args", "env", "replicas", "idle_unload", "gpus", "memory_gb", "devices"}
	programKeys = append([]string{"binary"}, localKeys...)
)

var drivers = map[string]driver{
	VLLM:     vllmDriver,
	SGLang:   sglangDriver,
	LlamaCpp: llamaDriver,
	Command:  {needs: "command", takes: append([]string{"source", "url", "api_key", "stop"}, localKeys...)},
	Attached: {needs: "url", takes: []string{"source", "api_key"}},
}

package driver

import (
	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

// Command is the engine that runs whatever argv the config file gives.
const Command = "command"

var commandDriver = &Driver{
	Name:         Command,
	Title:        "Command",
	Unplaced:     Anywhere,
	requiredKey:  "command",
	optionalKeys: append([]string{"source", "url", "api_key", "stop"}, processKeys...),
	fileOnly:     true,
	validate:     validateCommand,
	demand:       commandDemand,
}

func validateCommand(s spec.Spec) error {
	takesAddress := s.Mentions(spec.PortPlaceholder) || s.Mentions(spec.SocketPlaceholder)
	hasAddress := s.URL != ""
	if takesAddress == hasAddress {
		return problem.Invalid("command", "must either contain %s or %s, which Launchpad fills in, or come with a fixed url",
			spec.PortPlaceholder, spec.SocketPlaceholder)
	}
	return nil
}

// commandDemand places a command only if its settings speak of GPUs.
func commandDemand(s spec.Spec, _ placement.Footprint, d placement.Demand) placement.Demand {
	if !d.Explicit && !isPinned(s) {
		return placement.Demand{}
	}
	d.Whole = d.Explicit && d.Bytes == 0
	return spreadOverPinned(s, d)
}

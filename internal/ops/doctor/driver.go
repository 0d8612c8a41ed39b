package doctor

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"launchpad/engine"
)

const reboot = `see "dmesg | grep NVRM", then reboot`

func (e *exam) driver() {
	needed := slices.ContainsFunc(e.Config.Models, func(s engine.Spec) bool { return s.Engine == engine.VLLM || s.Engine == engine.SGLang })
	const fix = `install or repair NVIDIA's driver until "nvidia-smi" works for the daemon's user`
	switch gpus := e.GPUs; {
	case gpus.Stale:
		e.note("driver", Fail, reboot, "the GPUs no longer answer: %s", gpus.Cause)
	case len(gpus.Devices) == 0 && needed:
		e.note("driver", Fail, fix, "vLLM and SGLang need a GPU, and %s", gpus.Cause)
	case len(gpus.Devices) == 0:
		e.note("driver", Warn, "if this box has an NVIDIA GPU, "+fix, "no GPU can be read: %s", gpus.Cause)
	default:
		e.ok("driver", "version %s, with %s", gpus.Driver, english.Plural(len(gpus.Devices), "GPU", "GPUs"))
		e.cards()
	}
}

func (e *exam) cards() {
	for _, d := range e.GPUs.Devices {
		switch {
		case d.Cause != "":
			e.note("driver", Fail, reboot, "GPU %d cannot be read: %s", d.Index, d.Cause)
		case d.UncorrectedECC != nil && *d.UncorrectedECC > 0:
			e.note("driver", Warn, "reboot, and replace the card if they return", "GPU %d has %d uncorrected memory errors", d.Index, *d.UncorrectedECC)
		case len(d.Slowdowns()) > 0:
			e.note("driver", Warn, "check its cooling and power supply", "GPU %d is slowed: %s", d.Index, strings.Join(d.Slowdowns(), ", "))
		}
	}
	if e.Daemon != nil && len(e.Daemon.Faults) > 0 && e.Now.Sub(e.Daemon.Faults[0].Last) < 24*time.Hour {
		fault := e.Daemon.Faults[0]
		e.note("driver", Warn, "the console's GPUs page lists the errors; if they go on, "+reboot, "%s raised Xid %d %s: %s", fault.UUID, fault.Code, e.ago(fault.Last), fault.Meaning)
	}
}

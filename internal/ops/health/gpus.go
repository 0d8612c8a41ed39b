package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/gpu"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
)

const (
	// faultSpan is how long an Xid error stays a concern.
	faultSpan = 24 * time.Hour

	reboot        = `see "dmesg | grep NVRM", then reboot`
	installDriver = `install or repair NVIDIA's driver until "nvidia-smi" works for the daemon's user`
)

func checkGPUs(_ context.Context, box Box) []result {
	results := checkDriver(box)
	if !box.GPUs.Stale {
		for _, device := range box.GPUs.Devices {
			results = append(results, checkCard(device)...)
		}
	}
	return append(results, checkGPUFaults(box)...)
}

func checkDriver(box Box) []result {
	gpus := box.GPUs
	switch {
	case gpus.Stale:
		return []result{{
			grade: Fail, severity: Critical, page: pages.GPUs,
			subject: "The GPUs", text: "no longer answer: " + gpus.Cause,
			fix: reboot,
		}}
	case len(gpus.Devices) > 0:
		return passed("The driver", fmt.Sprintf("is version %s, with %s", gpus.Driver, words.Plural(len(gpus.Devices), "GPU")))
	case gpus.Fault == gpu.Broken:
		return []result{{
			grade: Fail, severity: Critical, page: pages.GPUs,
			subject: "The GPUs", text: "cannot be used: " + gpus.Cause,
			fix: reboot + "; if that does not help, " + installDriver,
		}}
	case gpus.Fault == gpu.NotLoaded && !slices.ContainsFunc(box.Config.Models, needsGPU):
		return []result{{
			grade: Warn, severity: Warning, page: pages.GPUs,
			subject: "The GPUs", text: "cannot be used, so models run on the CPU: " + gpus.Cause,
			fix: installDriver,
		}}
	case slices.ContainsFunc(box.Config.Models, needsGPU):
		// This is no concern of its own, because the model's failure is one.
		return []result{{grade: Fail, subject: "vLLM and SGLang", text: "need a GPU, and " + gpus.Cause, fix: installDriver}}
	}
	return []result{{grade: Warn, subject: "No GPU", text: "can be read: " + gpus.Cause, fix: "if this box has an NVIDIA GPU, " + installDriver}}
}

func needsGPU(spec engine.Spec) bool {
	return driver.Named(spec.Engine).NeedsGPU()
}

// checkCard returns nothing for a card that is well.
func checkCard(device gpu.Device) []result {
	name := fmt.Sprint("GPU ", device.Index)
	switch {
	case device.Cause != "":
		return []result{{
			grade: Fail, severity: Critical, page: pages.GPUs,
			subject: name, text: "cannot be read: " + device.Cause,
			fix: reboot,
		}}
	case device.UncorrectedECC != nil && *device.UncorrectedECC > 0:
		return []result{{
			grade: Warn, severity: Critical, page: pages.GPUs,
			subject: name, text: fmt.Sprintf("has had uncorrected memory errors: %d so far", *device.UncorrectedECC),
			fix: "reboot, and replace the card if they return",
		}}
	case len(device.Slowdowns()) > 0:
		return []result{{
			grade: Warn, severity: Warning, page: pages.GPUs,
			subject: name, text: "is slowed: " + strings.Join(device.Slowdowns(), ", "),
			fix: "check its cooling and power supply",
		}}
	}
	return nil
}

// checkGPUFaults reports the newest Xid error, if it is recent.
func checkGPUFaults(box Box) []result {
	if box.Daemon == nil || len(box.Daemon.GPUFaults) == 0 {
		return nil
	}
	newest := box.Daemon.GPUFaults[0]
	if box.Now.Sub(newest.Last) >= faultSpan {
		return nil
	}
	name := newest.UUID
	for _, device := range box.GPUs.Devices {
		if device.UUID == newest.UUID {
			name = fmt.Sprint("GPU ", device.Index)
		}
	}
	return []result{{
		grade: Warn, severity: Warning, page: pages.GPUs,
		subject: name, text: fmt.Sprintf("raised Xid %d %s: %s", newest.Code, words.Between(box.Now, newest.Last), newest.Meaning),
		fix: "the console's GPUs page lists the errors; if they go on, " + reboot,
	}}
}

//go:build cgo

package gpu

//go:generate sh symbols.sh

// #cgo LDFLAGS: -ldl
import "C" // for bind.c

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// RunSampler writes a Snapshot to w as a line of JSON every two seconds, until
// ctx ends or w fails. When no GPU can be read, it writes the cause and returns
// nil: only a new process can load a repaired driver.
func RunSampler(ctx context.Context, w io.Writer) error {
	return sampleLibrary(ctx, nvml.New(), w)
}

func sampleLibrary(ctx context.Context, lib nvml.Interface, w io.Writer) error {
	out := json.NewEncoder(w)
	if ret := lib.Init(); ret != nvml.SUCCESS {
		return out.Encode(unreadable(ret))
	}
	defer lib.Shutdown() //nolint:errcheck // the process ends next
	xids := watchXids(lib)
	for tick := time.Tick(sampleInterval); ; {
		s := readAll(lib, time.Now())
		xids.report(&s)
		if err := out.Encode(s); err != nil || s.Cause != "" {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}

// unreadable returns the snapshot of a driver that has answered with an error.
func unreadable(ret nvml.Return) Snapshot {
	s := Snapshot{Cause: explain(ret), Fault: Broken}
	switch ret {
	case nvml.ERROR_LIBRARY_NOT_FOUND:
		s.Fault = ""
	case nvml.ERROR_DRIVER_NOT_LOADED:
		s.Fault = NotLoaded
	}
	return s
}

func explain(ret nvml.Return) string {
	switch ret {
	case nvml.ERROR_LIBRARY_NOT_FOUND:
		return "no NVIDIA driver is installed (libnvidia-ml.so.1 was not found)"
	case nvml.ERROR_DRIVER_NOT_LOADED:
		return "the NVIDIA kernel module is not loaded"
	case nvml.ERROR_LIB_RM_VERSION_MISMATCH:
		return "the NVIDIA library and kernel module differ in version; reboot to finish the driver upgrade"
	case nvml.ERROR_NO_PERMISSION:
		return "no permission to use /dev/nvidia*; add this user to the video group"
	case nvml.ERROR_GPU_IS_LOST:
		return "the GPU has fallen off the bus"
	}
	return "NVML: " + ret.Error()
}

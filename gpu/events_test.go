//go:build cgo

package gpu

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

// raising has a device that raises the codes that next gives, until one is 0.
func raising(t *testing.T, next func() uint64) (*mock.Interface, *mock.Device) {
	d := mockDevice(&recording(t)[0])
	lib := mockLibrary(d, mockDevice(&frame{}))
	lib.EventSetCreateFunc = func() (nvml.EventSet, nvml.Return) {
		return &mock.EventSet{WaitFunc: func(uint32) (nvml.EventData, nvml.Return) {
			if code := next(); code != 0 {
				return nvml.EventData{Device: d, EventType: nvml.EventTypeXidCriticalError, EventData: code}, nvml.SUCCESS
			}
			return nvml.EventData{}, nvml.ERROR_TIMEOUT
		}}, nvml.SUCCESS
	}
	d.GetUUIDFunc = func() (string, nvml.Return) { return "GPU-0", nvml.SUCCESS }
	return lib, d
}

func TestTheErrorThatLosesAGPUIsStillReported(t *testing.T) {
	codes := []uint64{48, 79, 0}
	lib, d := raising(t, func() (code uint64) { code, codes = codes[0], codes[1:]; return code })
	lib.DeviceGetCountFunc = func() (int, nvml.Return) { return 1, nvml.SUCCESS }
	d.GetUUIDFunc = func() (string, nvml.Return) {
		if len(d.GetUUIDCalls()) > 1 {
			return "", nvml.ERROR_GPU_IS_LOST
		}
		return "GPU-0", nvml.SUCCESS
	}
	var out bytes.Buffer
	var s Snapshot
	if sampleLibrary(t.Context(), lib, &out) != nil || json.Unmarshal(out.Bytes(), &s) != nil {
		t.Fatalf("the sampler wrote %s", &out)
	}
	m := NewMonitor(Options{})
	m.record(s)
	s = <-m.Readings()
	if s.Cause == "" || !slices.Equal(s.Xids, []Xid{{"GPU-0", 48}, {"GPU-0", 79}}) {
		t.Errorf("got %s", show(s))
	}
}

func TestAFloodOfErrorsDoesNotHoldUpReadings(t *testing.T) {
	lib, _ := raising(t, func() uint64 { return 13 })
	s := Snapshot{Devices: []Device{{UUID: "GPU-0"}, {UUID: "GPU-1"}}}
	watchXids(lib).report(&s)
	if len(s.Xids) != maxXids || !s.Devices[0].XidsWatched || s.Devices[1].XidsWatched {
		t.Errorf("%d errors, on %s", len(s.Xids), show(s.Devices))
	}
}

//go:build cgo

package gpu

import "github.com/NVIDIA/go-nvml/pkg/nvml"

// maxXids bounds one snapshot's errors, so that a flood cannot hold up the readings.
const maxXids = 256

// xidWatch collects Xid errors, which the driver queues between snapshots.
type xidWatch struct {
	set nvml.EventSet
	// uuids are noted beforehand, since a GPU that is lost no longer tells its own.
	uuids   map[nvml.Device]string
	watched map[string]bool
}

// watchXids subscribes to the errors of every GPU that can report them, until NVML is shut down.
func watchXids(lib nvml.Interface) *xidWatch {
	set, ret := lib.EventSetCreate()
	w := &xidWatch{set, map[nvml.Device]string{}, map[string]bool{}}
	if ret != nvml.SUCCESS {
		return w
	}
	count, _ := lib.DeviceGetCount()
	for i := range count {
		h, ret := lib.DeviceGetHandleByIndex(i)
		if ret == nvml.SUCCESS && h.RegisterEvents(nvml.EventTypeXidCriticalError, set) == nvml.SUCCESS {
			uuid, _ := h.GetUUID()
			w.uuids[h] = uuid
			w.watched[uuid] = true
		}
	}
	return w
}

// report adds the queued errors to s, without waiting for any.
func (w *xidWatch) report(s *Snapshot) {
	for i, d := range s.Devices {
		s.Devices[i].XidsWatched = w.watched[d.UUID]
	}
	for len(w.uuids) > 0 && len(s.Xids) < maxXids {
		event, ret := w.set.Wait(0)
		if ret != nvml.SUCCESS {
			return
		}
		s.Xids = append(s.Xids, Xid{w.uuids[event.Device], event.EventData})
	}
}

package energy

import (
	"cmp"
	"slices"
	"time"

	"launchpad/gpu"
)

const (
	faultsKept   = 30 * 24 * time.Hour
	faultsListed = 100
)

// XidTally is the Xid errors of one code on one GPU in one day, by UTC.
type XidTally struct {
	gpu.Xid
	// Meaning is filled in by Faults, and is not stored.
	Meaning string    `json:"meaning,omitempty"`
	Count   int64     `json:"count"`
	Last    time.Time `json:"last"`
}

func (m *Meter) recordFaults(s gpu.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, xid := range s.Xids {
		today := m.faults.edit(s.Time, 24*time.Hour)
		i := slices.IndexFunc(*today, func(f XidTally) bool { return f.Xid == xid })
		if i < 0 {
			i = len(*today)
			*today = append(*today, XidTally{Xid: xid})
			m.faults.prune(m.db, s.Time, faultsKept)
			m.log.Warn("a GPU raised an error", "gpu", xid.UUID, "xid", xid.Code, "meaning", gpu.XidMeaning(xid.Code))
		}
		(*today)[i].Count++
		(*today)[i].Last = s.Time
	}
}

// Faults lists the last 30 days' errors, newest first, up to 100.
func (m *Meter) Faults(now time.Time) []XidTally {
	m.mu.RLock()
	defer m.mu.RUnlock()
	faults := []XidTally{}
	for _, day := range m.faults.records {
		for _, f := range *day {
			// A fault that a wrong clock dated in the future would otherwise stay the newest.
			if age := now.Sub(f.Last); age > -time.Hour && age < faultsKept {
				f.Meaning = gpu.XidMeaning(f.Code)
				faults = append(faults, f)
			}
		}
	}
	slices.SortFunc(faults, func(a, b XidTally) int {
		return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.UUID, b.UUID), cmp.Compare(a.Code, b.Code))
	})
	return faults[:min(len(faults), faultsListed)]
}

package energy

import (
	"time"

	"launchpad/gpu"
)

// HistoryLength is how long readings are kept, by the minute.
const HistoryLength = 24 * time.Hour

// minute is each GPU's readings in one minute, by UUID.
type minute map[string]gauges

type gauges struct {
	Utilization mean    `json:"utilization,omitzero"`
	Memory      mean    `json:"memory,omitzero"`
	Power       mean    `json:"power,omitzero"`
	Hottest     *uint32 `json:"hottest,omitempty"`
	Slowed      bool    `json:"slowed,omitempty"`
}

type mean struct {
	Sum   float64 `json:"sum"`
	Count float64 `json:"count"`
}

func meanOf[N uint32 | uint64 | float64](reading *N) mean {
	if reading == nil {
		return mean{}
	}
	return mean{float64(*reading), 1}
}

func (a mean) plus(b mean) mean { return mean{a.Sum + b.Sum, a.Count + b.Count} }

func (a mean) value() *float64 {
	if a.Count == 0 {
		return nil
	}
	return new(a.Sum / a.Count)
}

func (a gauges) plus(b gauges) gauges {
	if a.Hottest == nil || b.Hottest != nil && *b.Hottest > *a.Hottest {
		a.Hottest = b.Hottest
	}
	return gauges{a.Utilization.plus(b.Utilization), a.Memory.plus(b.Memory), a.Power.plus(b.Power), a.Hottest, a.Slowed || b.Slowed}
}

func (m *Meter) recordHistory(s gpu.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.minutes.edit(s.Time, time.Minute)
	if *now == nil {
		*now = minute{}
		m.minutes.prune(m.db, s.Time, HistoryLength)
	}
	for _, d := range s.Devices {
		if d.Cause == "" {
			(*now)[d.UUID] = (*now)[d.UUID].plus(gauges{
				meanOf(d.UtilizationPercent), meanOf(d.MemoryUsedBytes), meanOf(d.PowerWatts), d.TemperatureCelsius, len(d.Slowdowns()) > 0,
			})
		}
	}
}

// GPUPoint is one GPU's readings over one step. What was not read is nil.
type GPUPoint struct {
	Start              time.Time `json:"start"`
	UtilizationPercent *float64  `json:"utilization_percent,omitempty" doc:"The mean."`
	MemoryUsedBytes    *float64  `json:"memory_used_bytes,omitempty" doc:"The mean."`
	PowerWatts         *float64  `json:"power_watts,omitempty" doc:"The mean."`
	TemperatureCelsius *uint32   `json:"temperature_celsius,omitempty" doc:"The highest."`
	Slowed             bool      `json:"slowed,omitempty" doc:"Something other than the power cap held the clocks down."`
}

// History returns a series for each GPU that was read in the given length of
// time, by UUID. It ends with the step that holds now. A step is whole minutes.
func (m *Meter) History(now time.Time, length, step time.Duration) map[string][]GPUPoint {
	steps := int(length / step)
	first := now.Truncate(step).Add(-time.Duration(steps-1) * step)
	sums := map[string][]gauges{}
	m.mu.RLock()
	for start, readings := range m.minutes.records {
		since := time.Unix(start, 0).Sub(first)
		if i := int(since / step); since >= 0 && i < steps {
			for uuid, g := range *readings {
				if sums[uuid] == nil {
					sums[uuid] = make([]gauges, steps)
				}
				sums[uuid][i] = sums[uuid][i].plus(g)
			}
		}
	}
	m.mu.RUnlock()

	series := map[string][]GPUPoint{}
	for uuid, periods := range sums {
		for i, g := range periods {
			series[uuid] = append(series[uuid], GPUPoint{
				first.Add(time.Duration(i) * step), g.Utilization.value(), g.Memory.value(), g.Power.value(), g.Hottest, g.Slowed,
			})
		}
	}
	return series
}

package energy

import (
	"maps"
	"slices"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/meter"
)

const (
	// maxGap is the longest time between readings that counts as measured. Across
	// a longer one nobody knows who drew the energy, or whether the counter was reset.
	maxGap = 30 * time.Second
	// maxWatts is more than any card draws. A counter that says otherwise has jumped.
	maxWatts = 10_000
)

// cardReading is a card, and the processes on it, at one reading.
type cardReading struct {
	gpu.Device
	tenants []Tenant
}

// interval is a card between two readings.
type interval struct {
	before, after cardReading
	millijoules   int64
}

// recordEnergy shares out what each card drew since the last reading.
func (m *Meter) recordEnergy(s gpu.Snapshot, models []engine.Status) {
	from := m.read
	previous := m.previous
	busy := m.running
	m.read = s.Time
	m.previous = map[string]cardReading{}
	m.running = map[string]bool{}
	for _, model := range models {
		if model.InFlight > 0 {
			m.running[model.Name] = true
		}
	}
	elapsed := span{from.UnixMilli(), s.Time.UnixMilli()}
	var intervals []interval
	for _, d := range s.Devices {
		now := cardReading{d, Tenants(d, models)}
		m.previous[d.UUID] = now
		if drew, ok := drawn(previous[d.UUID].Device, d, elapsed.length()); ok {
			intervals = append(intervals, interval{previous[d.UUID], now, drew})
		}
	}
	if len(intervals) == 0 {
		return
	}
	sum := hour{Spans: []span{elapsed}, Models: map[string]modelUse{}, Bases: basesOf(models)}
	maps.Copy(busy, m.running)
	// A short request can come and go between two readings.
	for row, err := range m.ledger.Rows(meter.Filter{From: from, To: s.Time}) {
		if err == nil && row.Outcome != meter.Refused && row.Cache == "" {
			busy[sum.modelOf(row.Labels[meter.Model])] = true
		}
	}

	for i, millis := range split(elapsed.length(), equalWeights(len(intervals))) {
		m.attribute(&sum, intervals[i], millis, busy)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.hours.edit(from, time.Hour)
	current.add(&sum, elapsed)
	current.Excluded = nil // A clock that was ahead may have closed the hour too early.
}

// drawn is the millijoules that a card drew between two readings: by its
// counter, or by its power if it has none or that was reset.
func drawn(before, after gpu.Device, millis int64) (int64, bool) {
	if millis <= 0 || millis > maxGap.Milliseconds() {
		return 0, false
	}
	startCount, endCount := before.EnergyMillijoules, after.EnergyMillijoules
	counterRose := startCount != nil && endCount != nil && *endCount > *startCount
	if counterRose && *endCount-*startCount <= uint64(maxWatts*millis) {
		return int64(*endCount - *startCount), true
	}
	startWatts, endWatts := before.PowerWatts, after.PowerWatts
	if startWatts != nil && endWatts != nil && max(*startWatts, *endWatts) <= maxWatts {
		return int64((*startWatts + *endWatts) / 2 * float64(millis)), true
	}
	return 0, false
}

// attribute adds a card's interval, and its part of the machine's time, to sum.
// Tenants share the time, and what the card draws at rest, by the memory that
// they hold. What it draws above that goes to those that were working.
func (m *Meter) attribute(sum *hour, in interval, millis int64, busy map[string]bool) {
	tenants := in.after.tenants
	elapsed := sum.Spans[0].length()
	if len(tenants) == 0 {
		tenants = in.before.tenants
	}
	if len(tenants) == 0 {
		sum.Vacant = sum.Vacant.plus(use{in.millijoules, millis})
		return
	}
	held := memoryWeights(tenants)
	working := make([]int64, len(tenants))
	for i, t := range tenants {
		if busy[t.Model] && t.Model != "" {
			working[i] = held[i]
		}
	}
	if slices.Max(working) == 0 {
		last := len(tenants) - 1
		switch {
		case !in.before.utilized() && !in.after.utilized():
			m.idleWatts[in.after.UUID] = in.millijoules / elapsed
			working = held
		case tenants[last].Model == "":
			// The work was done by a process that is no engine of ours.
			working[last] = 1
		default:
			// The card is in use with no request, so an engine is loading.
			working = held
		}
	}
	atRest := min(m.idleWatts[in.after.UUID]*elapsed, in.millijoules)
	rest := split(atRest, held)
	work := split(in.millijoules-atRest, working)
	times := split(millis, held)
	for i, t := range tenants {
		drew := use{rest[i] + work[i], times[i]}
		model := sum.Models[t.Model]
		switch {
		case t.Model == "":
			sum.Others = sum.Others.plus(drew)
			continue
		case busy[t.Model]:
			model.Busy = model.Busy.plus(drew)
			model.BusyMillis = elapsed
		default:
			model.Idle = model.Idle.plus(drew)
		}
		sum.Models[t.Model] = model
	}
}

func (s cardReading) utilized() bool { return s.UtilizationPercent != nil && *s.UtilizationPercent > 0 }

package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"launchpad/internal/base/disk"
	"launchpad/internal/ops/health"
	"launchpad/quota"
)

// maxLimits is how many limits have a series. The fullest are chosen.
const maxLimits = 200

// state reads the box at each scrape, so it costs requests nothing.
type state struct{ Box }

// Describe says nothing, as the series depend on the box.
func (state) Describe(chan<- *prometheus.Desc) {}

func (s state) Collect(to chan<- prometheus.Metric) {
	out := series{to: to}
	now := time.Now()
	out.with("version", s.Version).gauge("build_info", "Always 1.", 1)
	s.models(out)
	s.capacity(out, now)
	s.limits(out, now)
	s.gpus(out, now)
	s.data(out)
	if expiry := s.CertificateExpiry(); !expiry.IsZero() {
		out.gauge("tls_certificate_expiry_timestamp_seconds", "When the served certificate expires.", float64(expiry.Unix()))
	}
}

func (s state) models(out series) {
	for _, m := range s.Models() {
		model := out.with("model", m.Name)
		model.with("state", string(m.State)).gauge("model_state", "1 for the state of the model's healthiest engine.", 1)
		model.gauge("model_up", "1 if the model serves, or is unloaded until its next request.", oneIf(health.Up(m.State)))
		model.gauge("queue_waiting", "Requests in the fair queue.", float64(s.Waiting(m.Name)))
		model.gauge("model_in_flight", "Requests that its engines have.", float64(m.InFlight))
		model.gauge("model_slots", "Requests that its engines take at once.", float64(m.Concurrency))
		for _, r := range m.Replicas {
			replica := model.with("replica", r.Name)
			replica.gauge("engine_up", "1 if the engine serves, or is unloaded until its next request.", oneIf(health.Up(r.State)))
			replica.counter("engine_restarts_total", "Times that the engine was started again.", float64(r.Restarts))
			if r.Occupancy != nil {
				replica.gauge("engine_waiting", "Requests queued inside the engine.", float64(r.Occupancy.Waiting))
				reading(replica, "engine_kv_cache_ratio", "The share of the KV cache that requests hold.", r.Occupancy.KVUse, 1)
			}
		}
	}
}

// limitLabels holds the values of a limit's labels, in the order of limitLabelNames.
type limitLabels [7]string

var limitLabelNames = []string{"scope", "owner", "target", "dimension", "window", "action", "basis"}

// limits sends the fullest limits. No label may name a key, so keys' limits of one kind share a series, which shows the fullest.
func (s state) limits(out series, now time.Time) {
	out.gauge("limits_enforced", "0 while enforcement is switched off.", oneIf(!s.Enforcer.Policy().Unenforced))
	statuses, _ := s.Enforcer.Statuses(now, s.Enforcer.Owners()...) // This fails only when the ledger does, which has its own series.
	shares := map[limitLabels]float64{}
	for _, l := range statuses {
		amount := l.AmountAt(now)
		if !amount.IsPositive() {
			continue // A limit of 0 is a ban, which is always full.
		}
		if l.Scope == quota.Key {
			l.Name = ""
		}
		if l.Dimension == quota.Concurrency {
			l.Used = l.Held
		}
		labels := limitLabels{string(l.Scope), l.Name, string(l.Target), string(l.Dimension), string(l.Window), string(l.Action), string(l.Basis)}
		shares[labels] = max(shares[labels], quota.Share(l.Used, amount))
	}
	fullest := slices.SortedFunc(maps.Keys(shares), func(a, b limitLabels) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), slices.Compare(a[:], b[:]))
	})
	for _, labels := range fullest[:min(len(fullest), maxLimits)] {
		limit := series{to: out.to, names: limitLabelNames, values: labels[:]}
		limit.gauge("limit_used_ratio", "The share of a limit that is used.", shares[labels])
	}
}

func (s state) gpus(out series, now time.Time) {
	snapshot := s.GPUs()
	lastFault := map[string]time.Time{}
	for _, fault := range slices.Backward(s.Faults(now)) {
		lastFault[fault.UUID] = fault.Last
	}
	for _, d := range snapshot.Devices {
		card := out.with("gpu", strconv.Itoa(d.Index)).with("uuid", d.UUID)
		card.gauge("gpu_up", "1 if the GPU can be read.", oneIf(!snapshot.Stale && d.Cause == ""))
		if last, ok := lastFault[d.UUID]; ok {
			card.gauge("gpu_last_xid_timestamp_seconds", "When the GPU last raised an Xid error.", float64(last.Unix()))
		}
		if snapshot.Stale || d.Cause != "" {
			continue
		}
		reading(card, "gpu_utilization_ratio", "The share of time in which a kernel ran.", d.UtilizationPercent, 0.01)
		reading(card, "gpu_memory_used_bytes", "Memory in use, without the driver's reserve.", d.MemoryUsedBytes, 1)
		reading(card, "gpu_memory_total_bytes", "All of its memory.", d.MemoryTotalBytes, 1)
		reading(card, "gpu_power_watts", "Power drawn.", d.PowerWatts, 1)
		reading(card, "gpu_temperature_celsius", "Temperature.", d.TemperatureCelsius, 1)
		reading(card, "gpu_uncorrected_ecc_errors", "Memory errors that could not be corrected.", d.UncorrectedECC, 1)
		card.gauge("gpu_slowed", "1 if anything but the power cap holds its clocks down.", oneIf(len(d.Slowdowns()) > 0))
		if d.EnergyMillijoules != nil {
			card.counter("gpu_energy_joules_total", "Energy since the driver loaded.", float64(*d.EnergyMillijoules)/1000)
		}
	}
}

func (s state) data(out series) {
	out.gauge("ledger_writable", "0 while requests are refused because the ledger cannot be written.", oneIf(s.Ledger.Err() == nil))
	size := s.Backups.StoreSize()
	out.gauge("store_bytes", "The store's length.", float64(size.Bytes))
	out.gauge("store_free_bytes", "The store's free pages.", float64(size.FreeBytes))
	if space, err := disk.At(s.StateDir); err == nil {
		out.gauge("disk_free_bytes", "Room on the state directory's disk.", float64(space.FreeBytes))
		out.gauge("disk_size_bytes", "The size of the state directory's disk.", float64(space.TotalBytes))
	}
	backups := s.Backups.Status()
	out.gauge("backup_failed", "1 if the last try at a backup failed.", oneIf(backups.Error != ""))
	if len(backups.Files) > 0 {
		out.gauge("backup_timestamp_seconds", "When the newest backup was made.", float64(backups.Files[0].Time.Unix()))
	}
}

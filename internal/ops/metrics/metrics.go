// Package metrics tells Prometheus what the ledger has settled and what state the box is in.
//
// No label holds a key, or anything that a client can choose without bound.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/quota"
)

const prefix = "launchpad_"

// Box is what a scrape reads.
type Box struct {
	Version  string
	StateDir string
	Ledger   *meter.Ledger
	Enforcer *quota.Enforcer
	Backups  *backup.Manager
	Models   func() []engine.Status
	Waiting  func(model string) int
	Capacity func(days int, now time.Time) capacity.Report
	GPUs     func() gpu.Snapshot
	Faults   func(now time.Time) []energy.XidTally
	// CertificateExpiry returns the zero time if there is no TLS.
	CertificateExpiry func() time.Time
}

// Metrics is the page that Prometheus reads.
type Metrics struct {
	http.Handler
	*requests
}

// New returns the metrics of a box. Its ledger's rows must be given to Count.
func New(box Box) *Metrics {
	registry := prometheus.NewRegistry()
	m := &Metrics{requests: newRequests(registry)}
	registry.MustRegister(state{box}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	page := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	m.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, model := range box.Models() {
			// Prometheus's rate misses the first request of a series that did not start at 0.
			m.models.get(model.Name)
		}
		page.ServeHTTP(w, r)
	})
	return m
}

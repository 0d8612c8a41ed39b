package metrics

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/base/repair"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/store/backup"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/quota/quotatest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fullBox has something to say in every series.
func fullBox(t testing.TB) Box {
	db, now := storetest.New(t), time.Now()
	ledger := must(meter.Open(db, slog.New(slog.DiscardHandler), time.UTC))
	t.Cleanup(func() { _ = ledger.Close() })
	enforcer := must(quota.Open(db, ledger, time.UTC, now))
	backups := backup.NewManager(db, backup.Settings{Dir: t.TempDir(), Keep: 1})
	must(backups.Create(t.Context(), now))
	must(0, quotatest.SetLimits(db, enforcer, quota.Owner{Scope: quota.Client, Name: "ci"}, []quota.Limit{must(quota.TypedLimit{Dimension: "cost", Window: "day", Amount: "1"}.Parse())}, now))
	card := gpu.Device{
		UUID: "GPU-1", UtilizationPercent: new(uint32(50)), MemoryTotalBytes: new(uint64(2)), MemoryUsedBytes: new(uint64(1)),
		PowerWatts: new(70.0), EnergyMillijoules: new(uint64(5000)), TemperatureCelsius: new(uint32(40)), UncorrectedECC: new(uint64(0)),
	}
	replica := engine.ReplicaStatus{Name: "coder#1", Occupancy: &engine.Occupancy{KVUse: new(0.5)}}
	load := capacity.ModelReport{
		Model: "coder", Headroom: capacity.Headroom{Carried: new(36), More: new(4)},
		Now: capacity.Load{GPUCache: 1000, WaitingFor: map[scheduler.Reason]int{scheduler.ForCache: 1}},
	}
	return Box{
		Capacity: func(int, time.Time) capacity.Report { return capacity.Report{Models: []capacity.ModelReport{load}} },
		StateDir: t.TempDir(), Ledger: ledger, Enforcer: enforcer, Backups: backups,
		Models: func() []engine.Status {
			return []engine.Status{{Name: "coder", Replicas: []engine.ReplicaStatus{replica}}}
		},
		Waiting:           func(string) int { return 0 },
		GPUs:              func() gpu.Snapshot { return gpu.Snapshot{Devices: []gpu.Device{card, {UUID: "GPU-2", Index: 1}}} },
		Faults:            func(time.Time) []energy.XidTally { return []energy.XidTally{{Xid: gpu.Xid{UUID: "GPU-1"}, Last: now}} },
		CertificateExpiry: func() time.Time { return now },
	}
}

func scrape(m *Metrics) string {
	page := httptest.NewRecorder()
	m.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func row(model, client string, outcome meter.Outcome) *meter.Row {
	cost := decimal.RequireFromString("0.00024")
	return &meter.Row{
		Labels: meter.Labels{meter.Model: model, meter.Client: client}, Outcome: outcome,
		Tokens: pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}, Cost: cost, List: cost, FirstToken: time.Second,
		Repairs: repair.List{repair.ToolName},
	}
}

func TestTheDashboardTheRulesAndTheManualNameRealSeries(t *testing.T) {
	m := New(fullBox(t))
	m.Count(row("coder", "ci", meter.Failed))
	page, names := scrape(m), regexp.MustCompile(`\b(?:launchpad|go)_[a-z_]+[a-z]\b`)
	manual := string(must(os.ReadFile("../../../docs/reference/monitoring.md")))
	for _, file := range []string{"configs/grafana-dashboard.json", "configs/prometheus-alerts.yaml", "docs/reference/monitoring.md"} {
		for _, name := range names.FindAllString(string(must(os.ReadFile("../../../"+file))), -1) {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(page) {
				t.Errorf("%s names %s, which there is not", file, name)
			}
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE launchpad_(\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("the manual leaves out %s", match[1])
		}
	}
	if strings.Contains(page, `watts{gpu="1"`) {
		t.Error("a reading that is unknown has a series")
	}
}

func TestNamesPastTheBoundAreSummedAndNotLost(t *testing.T) {
	m := New(fullBox(t))
	for i := range 2000 {
		m.Count(row(fmt.Sprint("provider/\xff", i), fmt.Sprint("client", i), meter.Answered))
	}
	page := scrape(m)
	if got := strings.Count(page, "\nlaunchpad_cost_dollars_total{"); got != maxModels+1 {
		t.Errorf("%d models", got)
	}
	if want := `launchpad_client_requests_total{client="(other)",outcome="answered"} 1500`; !strings.Contains(page, want) {
		t.Errorf("there is no %s", want)
	}
}

func TestAnEarlierAttemptCountsInTokensButNotAsARequest(t *testing.T) {
	m, earlier := New(fullBox(t)), row("coder", "ci", meter.Failed)
	earlier.Superseded = true
	m.Count(earlier)
	if page := scrape(m); !strings.Contains(page, `{model="coder",outcome="failed"} 0`) || !strings.Contains(page, `{kind="output",model="coder"} 60`) {
		t.Error(page)
	}
}

func BenchmarkCount(b *testing.B) {
	m, r := New(fullBox(b)), row("coder", "ci", meter.Answered)
	b.ReportAllocs()
	for b.Loop() {
		m.Count(r)
	}
}

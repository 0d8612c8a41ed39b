package browser_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/enginetest"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/gpu/gputest"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/test/harness"
)

// gpuDaemon prepares a daemon on a fake driver, with an engine on the first card.
func gpuDaemon(t *testing.T) (*harness.Daemon, gputest.Driver) {
	driver := gputest.New(t)
	command := must(json.Marshal(enginetest.Child{}.Command(t)))
	d := harness.New(t, fmt.Sprintf("models:\n  - {name: coder, engine: command, command: %s, env: [%q]}\n", command, driver.OnGPU()))
	d.Env = append(d.Env, driver.Env())
	return d, driver
}

// startStranger puts a process that is no engine on the first card, and returns its pid.
func startStranger(t *testing.T, driver gputest.Driver) int {
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.Env = []string{driver.OnGPU()}
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() })
	return stranger.Process.Pid
}

// seedEnergy records 20 hours, up to an hour ago, of two models on one card, before the daemon starts.
func seedEnergy(stateDir string) {
	db := must(store.Open(stateDir))
	defer db.Close()
	ledger := must(meter.Open(db, slog.Default(), time.UTC))
	defer ledger.Close()
	recorder := must(energy.Open(db, ledger, slog.Default()))
	defer recorder.Save()
	start := time.Now().Add(-21 * time.Hour)
	for i := range 20 * 180 {
		load := max(math.Sin(float64(i)/300)+math.Sin(float64(i)/47)/3, 0) * 0.75
		recorder.Record(gpu.Snapshot{Time: start.Add(time.Duration(i) * 20 * time.Second), Devices: []gpu.Device{{
			UUID: gputest.H100, UtilizationPercent: new(uint32(100 * load)), PowerWatts: new(122 + 578*load),
			TemperatureCelsius: new(uint32(38 + 30*load)), MemoryUsedBytes: new(uint64(48 << 30)),
			Processes: []gpu.Process{{Groups: []int{1}, MemoryBytes: new(uint64(40 << 30))}, {Groups: []int{2}, MemoryBytes: new(uint64(8 << 30))}},
		}, {UUID: gputest.L40S, PowerWatts: new(35.0)}}}, []engine.Status{
			{Name: "coder", InFlight: int(math.Ceil(load)), Replicas: []engine.ReplicaStatus{{PID: 1}}},
			{Name: "embed", Replicas: []engine.ReplicaStatus{{PID: 2}}},
		})
	}
}

func TestTrueCostGoesFromReadingsToAppliedRates(t *testing.T) {
	d, driver := gpuDaemon(t)
	seedUsage(t, d.StateDir, []string{"ci", "code-review", "<script>"})
	seedEnergy(d.StateDir)
	startStranger(t, driver)
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.press("GPUs")
	driver.Raise(48)
	b.awaits("An uncorrectable memory error")
	b.awaits("coder#1")
	b.visit("/gpus")
	b.sees("Other processes", "Costs are not entered", "Not enough readings", "<script>", "Unused models")
	b.inspect("gpus-unpriced")

	b.open("Enter costs")
	b.fill("Electricity", "12", "Hardware price", "$30,000", "Lifetime", "36 months")
	b.press("Save costs")
	b.sees("$12.00 a kWh is over the limit")
	b.inspect("gpus-refused")
	b.fill("Electricity", "12c")
	b.press("Save costs")
	b.sees("Electricity at $0.12 a kWh, and hardware at $30,000.00 over 3 years", "Partial")
	if got := b.tile("Hardware cost"); !strings.HasPrefix(got, "$23.9") && !strings.HasPrefix(got, "$24.0") {
		t.Errorf("21 hours of the hardware cost %s", got)
	}
	b.inspect("gpus-full")

	b.visit("/gpus")
	b.open("Suggest rates")
	b.inspect("gpus-suggestion")
	suggested := eval[string](b, field("Output")+".value")
	b.press("Apply rates")
	if price := b.Admin(http.MethodGet, "/prices", nil).Get("prices.0"); price.Get("source").Str != "override" ||
		strings.TrimRight(price.Get("output_per_million").Str, "0.") != strings.TrimRight(suggested, "0.") {
		t.Errorf("after applying %s the price is %s", suggested, price)
	}
	b.press("GPU 1")
	b.press("1 hour")
	b.sees("Peak temperature")
	b.visit("/activity")
	b.sees("not entered → electricity at $0.12", "Set the rates of")
}

func TestTheGPUsPageSaysWhyItIsEmpty(t *testing.T) {
	d := newDaemon(t)
	driver := gputest.New(t)
	driver.Upgrade()
	d.Env = append(d.Env, driver.Env())
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.visit("/gpus")
	b.awaits("reboot to finish the driver upgrade")
	b.sees("No energy readings")
	b.inspect("gpus-empty")
}

func TestMeasuredEnergyOutlivesTheDaemon(t *testing.T) {
	d, driver := gpuDaemon(t)
	d.Launch()
	d.AwaitReady()
	key := d.Client("ci")
	var before harness.Response
	harness.Eventually(t, "the client has a share of busy energy", func() bool {
		d.Do(http.MethodPost, "/v1/chat/completions", key, `{"model":"coder","messages":[{"role":"user","content":"Hi"}]}`)
		before = d.Admin(http.MethodGet, "/gpus/cost", nil)
		return before.Get("models.0.busy.energy_millijoules").Int() > 0 && before.Get("clients.0.client").Str == "ci"
	})
	if r := d.Do(http.MethodPost, "/api/v1/gpus/cost/apply", harness.AdminToken, `{"model":"coder"}`); r.Status != http.StatusConflict || !strings.Contains(r.Body, "not enough readings") {
		t.Errorf("rates from a few seconds: %d %s", r.Status, r.Body)
	}
	d.Signal(syscall.SIGTERM)
	d.Wait()
	driver.Upgrade()
	seedUsage(t, d.StateDir, []string{"ci"})
	seedEnergy(d.StateDir)
	d.Launch()
	after := d.Admin(http.MethodGet, "/gpus/cost?from="+time.Now().Add(-30*time.Minute).UTC().Format(time.RFC3339), nil)
	if after.Get("energy_millijoules").Int() < before.Get("energy_millijoules").Int() {
		t.Errorf("before: %s\nafter: %s", before.Body, after.Body)
	}

	const figures = `{"electricity_per_kwh":0.12,"hardware_price":"30000","lifetime_years":3,"revision":"unset"}`
	d.Admin(http.MethodPut, "/gpus/cost/figures", figures)
	if r := d.Do(http.MethodPut, "/api/v1/gpus/cost/figures", harness.AdminToken, figures); r.Status != http.StatusConflict {
		t.Errorf("a change from old figures: %d %s", r.Status, r.Body)
	}
	want := d.Admin(http.MethodGet, "/gpus/cost", nil).Get("models.0.suggested_rates.output_per_million").Str
	if got := d.Admin(http.MethodPost, "/gpus/cost/apply", `{"model":"coder"}`).Get("output_per_million").Str; got != want || got == "" {
		t.Errorf("applied %q, suggested %q", got, want)
	}
}

func TestAFailingDriverLeavesEnginesServing(t *testing.T) {
	for cause, fail := range map[string]func(gputest.Driver){"differ in version": gputest.Driver.Upgrade, "has not answered": gputest.Driver.Hang} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			d, driver := gpuDaemon(t)
			d.Launch()
			d.AwaitReady()
			key := d.Client("ci")
			read := func(path string) string { return d.Admin(http.MethodGet, "/gpus", nil).Get(path).String() }
			harness.Eventually(t, "the engine is seen on its card", func() bool { return read("memory_by_engine."+gputest.H100+".0.model") == "coder" })
			fail(driver)
			harness.Eventually(t, "the cause is known", func() bool { return strings.Contains(read("cause"), cause) })
			r := d.Do(http.MethodPost, "/v1/chat/completions", key, `{"model":"coder","messages":[{"role":"user","content":"Hi"}]}`)
			if restarts := d.Admin(http.MethodGet, "/status", nil).Get("models.0.restarts").Int(); r.Status != http.StatusOK || restarts != 0 || read("stale") != "true" {
				t.Errorf("status %d after %d restarts; stale: %s", r.Status, restarts, read("stale"))
			}
		})
	}
}

func TestCardsAreKnownByUUIDAndStrangersOnThemAreLeftAlone(t *testing.T) {
	d, driver := gpuDaemon(t)
	stranger := startStranger(t, driver)
	d.Launch()
	d.AwaitReady()
	harness.Eventually(t, "the engine and the stranger are told apart", func() bool {
		tenants := d.Admin(http.MethodGet, "/gpus", nil).Get("memory_by_engine")
		return tenants.Get(gputest.H100+".#.model").Raw == `["coder"]` && tenants.Get(gputest.H100+".#").Int() == 2 && tenants.Get(gputest.L40S).Raw == "[]"
	})
	pid := d.Admin(http.MethodGet, "/status", nil).Get("models.0.replicas.0.pid").Int()
	if env := must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))); !strings.Contains(string(env), "CUDA_DEVICE_ORDER=PCI_BUS_ID") {
		t.Error("the engine would number the cards in CUDA's order")
	}
	d.Signal(syscall.SIGKILL)
	d.Wait()
	d.Launch() // cleans up after the last daemon
	d.AwaitReady()
	if stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", stranger)))); !strings.Contains(stat, ") S ") {
		t.Errorf("the stranger no longer sleeps: %s", stat)
	}
}

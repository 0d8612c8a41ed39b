package health

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/app/config"
	"launchpad/internal/provider"
	"launchpad/internal/store/backup"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/quota"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wellBox returns a running daemon with one model and one GPU, and nothing wrong.
func wellBox(t *testing.T) Box {
	db := storetest.New(t)
	now := time.Now()
	ledger := must(meter.Open(db, slog.New(slog.DiscardHandler), time.UTC))
	t.Cleanup(func() { _ = ledger.Close() })
	t.Setenv("LAUNCHPAD_STATE_DIR", t.TempDir())
	cfg := must(config.Load(""))
	return Box{
		Config: cfg,
		GPUs:   gpu.Snapshot{Devices: []gpu.Device{{UUID: "GPU-a"}}},
		Now:    now,
		Daemon: &Daemon{
			Models:   []engine.Status{{Name: "coder", Engine: driver.VLLM, State: engine.StateReady}},
			Ledger:   ledger,
			Enforcer: must(quota.Open(db, ledger, time.UTC, now)),
			Backups:  backup.NewManager(db, cfg.Backups),
		},
	}
}

// concernsOf leaves out the disk, whose state depends on the machine that runs the test.
func concernsOf(t *testing.T, box Box) []Concern {
	return slices.DeleteFunc(Concerns(t.Context(), box), func(c Concern) bool { return c.Check == "disk" })
}

func TestAWellBoxHasNoConcerns(t *testing.T) {
	box := wellBox(t)
	if concerns := concernsOf(t, box); len(concerns) > 0 {
		t.Errorf("got %+v", concerns)
	}
	if report := Examine(t.Context(), box); !report.Healthy {
		t.Errorf("got %+v", report)
	}
}

func TestTheDoctorAndTheOverviewSayTheSameOfEachFault(t *testing.T) {
	for _, fault := range []struct {
		says     string
		check    string
		grade    Grade
		severity Severity
		cause    func(*Box)
	}{
		{"coder has failed", "engine", Fail, Critical, func(b *Box) { b.Daemon.Models[0].State = engine.StateFailed }},
		{"coder has an engine down", "engine", Fail, Warning, func(b *Box) { b.Daemon.Models[0].State = engine.StateRestarting }},
		{"coder has an engine down: killed", "engine", Warn, Warning, func(b *Box) {
			b.Daemon.Models[0].Replicas = []engine.ReplicaStatus{{State: engine.StateReady}, {State: engine.StateFailed, Cause: "killed"}}
		}},
		{"coder was not replaced", "engine", Warn, Warning, func(b *Box) {
			b.Daemon.Models[0].Deployment = &engine.Deployment{Stage: engine.StageFailed}
		}},
		{"coder is still loading", "engine", Warn, "", func(b *Box) { b.Daemon.Models[0].State = engine.StateLoading }},
		{"coder is still loading", "engine", Warn, Warning, func(b *Box) {
			b.Daemon.Models[0].State = engine.StateLoading
			b.Daemon.Models[0].Cause = "killed"
		}},
		{"has no model", "engine", Warn, "", func(b *Box) { b.Daemon.Models = nil }},
		{"No GPU", "driver", Warn, "", func(b *Box) { b.GPUs.Devices = nil }},
		{"cannot be used: it hangs", "driver", Fail, Critical, func(b *Box) { b.GPUs = gpu.Snapshot{Cause: "it hangs", Fault: gpu.Broken} }},
		{"models run on the CPU", "driver", Warn, Warning, func(b *Box) { b.GPUs = gpu.Snapshot{Fault: gpu.NotLoaded} }},
		{"no longer answer", "driver", Fail, Critical, func(b *Box) { b.GPUs.Stale = true }},
		{"GPU 0 cannot be read", "driver", Fail, Critical, func(b *Box) { b.GPUs.Devices[0].Cause = "lost" }},
		{"uncorrected memory errors", "driver", Warn, Critical, func(b *Box) { b.GPUs.Devices[0].UncorrectedECC = new(uint64(2)) }},
		{"GPU 0 raised Xid 79", "driver", Warn, Warning, func(b *Box) {
			b.Daemon.GPUFaults = []energy.XidTally{{Xid: gpu.Xid{UUID: "GPU-a", Code: 79}, Last: b.Now.Add(-time.Hour)}}
		}},
		{"lab cannot be used", "provider", Warn, Critical, func(b *Box) {
			var lab provider.Provider
			lab.Name = "lab"
			lab.Problem = "its key cannot be read"
			b.Daemon.Providers = []provider.Provider{lab}
		}},
		{"The newest backup", "backups", Warn, Critical, func(b *Box) { must(b.Daemon.Backups.Create(t.Context(), b.Now.AddDate(0, 0, -3))) }},
		{"The config cannot be used", "config", Fail, Warning, func(b *Box) {
			b.Config.Path = filepath.Join(t.TempDir(), "box.yaml")
			must(0, os.WriteFile(b.Config.Path, []byte("modles: []"), 0o600))
		}},
	} {
		t.Run(fault.says, func(t *testing.T) {
			box := wellBox(t)
			fault.cause(&box)

			report := Examine(t.Context(), box)
			i := slices.IndexFunc(report.Findings, func(f Finding) bool { return strings.Contains(f.Detail, fault.says) })
			if i < 0 {
				t.Fatalf("the doctor missed it: %+v", report)
			}
			finding := report.Findings[i]
			if finding.Check != fault.check || finding.Grade != fault.grade || finding.Fix == "" || report.Healthy == (fault.grade == Fail) {
				t.Errorf("got %+v, and healthy is %v", finding, report.Healthy)
			}

			var want []string
			if fault.severity != "" {
				want = []string{string(fault.severity) + ": " + finding.Detail + "."}
			}
			var got []string
			for _, concern := range concernsOf(t, box) {
				got = append(got, string(concern.Severity)+": "+concern.Sentence())
			}
			if !slices.Equal(got, want) {
				t.Errorf("the concerns are %q, want %q", got, want)
			}
		})
	}
}

func TestCriticalConcernsComeFirst(t *testing.T) {
	box := wellBox(t)
	box.Daemon.Models = []engine.Status{{Name: "a", State: engine.StateRestarting}, {Name: "b", State: engine.StateFailed}}
	concerns := concernsOf(t, box)
	if len(concerns) != 2 || concerns[0].Subject != "b" || concerns[0].Page != "/models/b" {
		t.Errorf("got %+v", concerns)
	}
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

func deploy(t *testing.T, f *Fleet, spec Spec) *Model {
	t.Helper()
	spec.Name = "m"
	check(t, f.Deploy(spec, func(context.Context) error { return nil }))
	m, _ := f.Model("m")
	return m
}

func says(t *testing.T, m *Model, want string) {
	t.Helper()
	if answer, err := chat(t.Context(), m, hello); err != nil || gjson.Get(answer, "choices.0.message.content").Str != want {
		t.Errorf("want %q, got %s: %v", want, answer, err)
	}
}

func TestADeploymentTakesTrafficOnlyAfterItsSmokeTest(t *testing.T) {
	fake, gate := enginetest.New(t, enginetest.Options{}), make(chan struct{})
	fake.Queue(enginetest.Reply{Wait: gate}, enginetest.Reply{Usage: &enginetest.Usage{Prompt: 9, Cached: 8}},
		enginetest.Reply{ToolCalls: []enginetest.ToolCall{{ID: "1", Name: "read_file", Arguments: `{"path":"notes.txt"}`}}})
	f := openFleet(t, Options{})
	m := deploy(t, f, Spec{Engine: driver.Attached, URL: fake.URL})
	eventually(t, "the test", func() bool { return fake.Active() == 1 })
	check(t, f.Apply(nil))
	if s := m.Status(); m.Serving() || m.Deployed() || !m.Usable() || s.State != StateLoading || s.Deployment.Stage != StageTesting || len(s.Deployment.Candidates) != 1 {
		t.Errorf("got %+v", s)
	}
	if err := f.Deploy(m.Spec(), nil); err == nil {
		t.Error("two deployments run at once")
	}
	close(gate)
	says(t, m, "Hello")
	var verdicts []Verdict
	for _, c := range outcome(t, m).Smoke {
		verdicts = append(verdicts, c.Verdict)
	}
	if fmt.Sprint(verdicts) != "[passed passed passed skipped]" {
		t.Errorf("got %+v", m.Status().Deployment)
	}
}

func TestAPlainServerIsDeployedWithWarnings(t *testing.T) {
	d := outcome(t, deploy(t, openFleet(t, Options{}), child(t, enginetest.Child{Options: enginetest.Options{Default: enginetest.Reply{NoUsage: true}}})))
	if d.Stage != StageDone || d.Smoke[1].Verdict != VerdictWarning || d.Smoke[2].Verdict != VerdictWarning {
		t.Errorf("got %+v", d)
	}
}

func TestAReplacementFailsNoRequestWhetherOrNotItWorks(t *testing.T) {
	broken := map[string]enginetest.Child{
		"out of memory": {Print: "CUDA out of memory", ExitCode: 1},
		"answered 500":  {Options: enginetest.Options{Default: enginetest.Reply{Status: 500}}},
		"was empty":     {Options: enginetest.Options{Default: enginetest.Reply{Body: "{}"}}},
	}
	for strategy, gb := range map[Strategy]float64{StrategyOverlap: 30, StrategySwap: 50} {
		t.Run(string(strategy), func(t *testing.T) {
			f := openFleet(t, Options{GPUs: readings(device(0, 80, 80))})
			sized := func(c enginetest.Child) Spec { s := child(t, c); s.MemoryGB = gb; return s }
			m := apply(t, f, sized(saying("old")))
			ready(t, m)
			pid := pidOf(m)
			defer underLoad(t, func() error { _, err := chat(t.Context(), m, hello); return err })()
			for cause, c := range broken {
				d := outcome(t, deploy(t, f, sized(c)))
				if d.Strategy != strategy || (d.Stage == StageRolledBack) != (strategy == StrategySwap) || !strings.Contains(d.Cause, cause) {
					t.Errorf("want %q, got %+v", cause, d)
				}
				says(t, m, "old")
				if (pidOf(m) == pid) != (strategy == StrategyOverlap) {
					t.Errorf("its pid is %d, and was %d", pidOf(m), pid)
				}
			}
			if d := outcome(t, apply(t, f, sized(saying("new")))); d.Stage != StageDone || d.Strategy != strategy {
				t.Errorf("got %+v", d)
			}
			says(t, m, "new")
			eventually(t, "the old engine's end", func() bool { return !living(pid) })
		})
	}
}

func TestWhatCannotBeCommittedTakesNoTraffic(t *testing.T) {
	f := openFleet(t, Options{})
	check(t, f.Deploy(child(t, saying("a")), func(context.Context) error { return errors.New("the disk is full") }))
	m := f.Models()[0]
	if _, err := m.Ready(t.Context()); !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "disk is full") || m.Usable() || m.Status().State != StateFailed {
		t.Errorf("%v, with %+v", err, m.Status())
	}
	says(t, deploy(t, f, child(t, saying("b"))), "b")
}

func TestRemovingAModelCallsOffItsDeployment(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{})
	m := deploy(t, f, child(t, enginetest.Child{LoadedFile: dir + "/never", WorkerFile: dir + "/workers"}))
	eventually(t, "its start", func() bool { data, _ := os.ReadFile(dir + "/workers"); return len(data) > 0 })
	f.Remove("m")
	if _, err := m.Ready(t.Context()); !errors.Is(err, ErrStopped) || m.Usable() || len(f.Models()) != 0 {
		t.Error(err)
	}
	eventually(t, "its end", func() bool { return livingWorkers(t, dir+"/workers") == 0 })
}

func TestRacingReloadsUnderLoadLeaveOneEngine(t *testing.T) {
	for _, gb := range []float64{10, 50} {
		workers := t.TempDir() + "/workers"
		f := openFleet(t, Options{GPUs: readings(device(0, 80, 80))})
		version := func(text string) []Spec {
			c := saying(text)
			c.WorkerFile = workers
			spec := child(t, c)
			spec.MemoryGB = gb
			return []Spec{spec}
		}
		check(t, f.Apply(version("0")))
		m := f.Models()[0]
		ready(t, m)
		stop := underLoad(t, func() error { _, err := chat(t.Context(), m, hello); return err })
		for round := range 8 {
			var savers sync.WaitGroup
			for i := range 3 {
				savers.Go(func() { _ = f.Apply(version(fmt.Sprint(i))) })
			}
			savers.Wait()
			check(t, f.Apply(version(fmt.Sprint(round%2))))
			outcome(t, m)
			says(t, m, fmt.Sprint(round%2))
		}
		stop()
		eventually(t, "one engine", func() bool { return len(f.draining.list()) == 0 && livingWorkers(t, workers) == 1 })
	}
}

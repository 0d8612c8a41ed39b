package deploy

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/gpu"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
	"launchpad/test/harness"
)

// cards returns the readings of so many idle GPUs of one kind.
func cards(count int, mebibytes uint64, capability float64) func() gpu.Snapshot {
	return func() gpu.Snapshot {
		snapshot := gpu.Snapshot{Time: time.Now()}
		for i := range count {
			snapshot.Devices = append(snapshot.Devices, gpu.Device{
				UUID: fmt.Sprint("GPU-", i), Index: i, ComputeCapability: &capability,
				MemoryTotalBytes: new(mebibytes << 20), MemoryFreeBytes: new(mebibytes << 20),
			})
		}
		return snapshot
	}
}

func openOnGPUs(t *testing.T, db *store.DB, gpus func() gpu.Snapshot) *Registry {
	state := t.TempDir()
	fleet, err := engine.NewFleet(engine.Options{StateDir: state, GPUs: gpus})
	check(t, err)
	t.Cleanup(fleet.Close)
	r, err := Open(Deps{
		Log: slog.New(slog.DiscardHandler), DB: db, Fleet: fleet, StateDir: state,
		HasGPU: func() bool { return len(gpus().Devices) > 0 }, SetDefault: func(string) {},
	})
	check(t, err)
	check(t, r.Declare(nil, ""))
	return r
}

// fakeVLLM puts a vllm on PATH that fails to start a model named broken, and returns a Spec for any name.
func fakeVLLM(t *testing.T) func(name string) engine.Spec {
	dir := t.TempDir()
	script := "#!/bin/sh\ncase \"$*\" in *broken*) exit 1;; esac\nexec " + shellquote.Join(enginetest.Child{}.Command(t)[:3]...) + ` "$@"`
	for name, content := range map[string]string{"vllm": script, "config.json": "{}", "m.safetensors": "\x02\x00\x00\x00\x00\x00\x00\x00{}"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func(name string) engine.Spec { return engine.Spec{Name: name, Engine: driver.VLLM, Source: dir} }
}

func deployAndWait(t *testing.T, r *Registry, typed engine.Spec) engine.Deployment {
	t.Helper()
	spec, err := r.Prepare(t.Context(), typed)
	check(t, err)
	check(t, settingtest.Apply(r.deps.DB, func(change *setting.Change) error { return r.Deploy(change, setting.Any, spec) }))
	m, err := r.Model(spec.Name)
	check(t, err)
	harness.Eventually(t, "the deployment ends", func() bool { return m.Status().Deployment.Stage.Ended() })
	return *m.Status().Deployment
}

func awaitStarter(t *testing.T, r *Registry) {
	t.Helper()
	m, err := r.Model("starter")
	check(t, err)
	_, err = m.Ready(t.Context())
	check(t, err)
}

func TestTheStarterGivesWayOnlyToAModelThatWorks(t *testing.T) {
	named := fakeVLLM(t)
	db := storetest.New(t)
	r := openOnGPUs(t, db, cards(1, 81559, 9))
	check(t, r.OfferStarter(named("starter")))
	awaitStarter(t, r)
	if _, preview, err := r.Preview(t.Context(), named("coder")); err != nil || !preview.Fits || preview.Displaces != "starter" {
		t.Fatalf("the preview is %+v: %v", preview, err)
	}

	if d := deployAndWait(t, r, named("broken")); d.Stage != engine.StageFailed {
		t.Fatalf("%+v", d)
	}
	awaitStarter(t, r)

	if d := deployAndWait(t, r, named("coder")); d.Stage != engine.StageDone {
		t.Fatalf("%+v", d)
	}
	if _, err := r.Model("starter"); err == nil {
		t.Error("the starter is still there")
	}
	if _, preview, _ := r.Preview(t.Context(), named("other")); preview.Fits {
		t.Error("a model that somebody deployed gives way too")
	}
	if names := strings.Join(openOnGPUs(t, db, cards(1, 81559, 9)).namesLocked(), " "); names != "coder" {
		t.Errorf("after a restart there are %s", names)
	}
}

func TestTheStarterStaysUntilItsCardIsWanted(t *testing.T) {
	named := fakeVLLM(t)
	r := openOnGPUs(t, storetest.New(t), cards(2, 81559, 9))
	check(t, r.OfferStarter(named("starter")))
	awaitStarter(t, r)
	names := func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return strings.Join(r.namesLocked(), " ")
	}
	deployAndWait(t, r, named("coder"))
	if names() != "coder starter" {
		t.Fatalf("with a card to spare there are %s", names())
	}
	check(t, r.Declare([]engine.Spec{named("filed")}, ""))
	if names() != "filed coder" {
		t.Fatalf("with a model in the file there are %s", names())
	}
	check(t, r.Declare(nil, ""))
	awaitStarter(t, r)

	wider := named("coder")
	wider.GPUs = 2
	if d := deployAndWait(t, r, wider); d.Stage != engine.StageDone || names() != "coder" {
		t.Errorf("there are %s after %+v", names(), d)
	}
}

func TestTheCatalogRecommendsTheStrongestModelThatFits(t *testing.T) {
	const h100, h200 = 81559, 143771
	for name, c := range map[string]struct {
		gpus func() gpu.Snapshot
		want string
	}{
		"no GPU":            {cards(0, 0, 0), ""},
		"one RTX 4090":      {cards(1, 24564, 8.9), "qwen3.8-27b-gguf 0"},
		"two RTX 3090s":     {cards(2, 24576, 8.6), "qwen3.8-27b-int4 2"},
		"one RTX 5090":      {cards(1, 32607, 12), "qwen3.8-27b-int4 0"},
		"one H100":          {cards(1, h100, 9), "qwen3.8-27b 0"},
		"two H200s":         {cards(2, h200, 9), "qwen3.8-flash-next 2"},
		"four H100s":        {cards(4, h100, 9), "qwen3.8-flash-next 4"},
		"four RTX PRO 6000": {cards(4, 97887, 12), "qwen3.8-flash-next 4"},
		"four H200s":        {cards(4, h200, 9), "glm-5.3-flash 4"},
		"eight H100s":       {cards(8, h100, 9), "glm-5.3-flash 8"},
		"eight H200s":       {cards(8, h200, 9), "glm-5.3 8"},
	} {
		r := openOnGPUs(t, storetest.New(t), c.gpus)
		var got string
		for _, entry := range r.Catalog() {
			if !entry.Recommended {
				continue
			}
			spec, err := r.complete(t.Context(), engine.Spec{Name: "coder", Source: entry.Spec.Name})
			check(t, err)
			got += fmt.Sprint(entry.Spec.Name, " ", spec.GPUs)
			if len(spec.Args) == 0 || spec.GPUs != entry.Spec.GPUs {
				t.Errorf("%s: deployed by its name, it becomes %+v", name, spec)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

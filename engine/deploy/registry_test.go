package deploy

import (
	"log/slog"
	"os"
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
	"launchpad/test/harness"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts a registry as a daemon with no models in its file would.
func open(t *testing.T, db *store.DB, hasGPU bool) (r *Registry, defaultModel *string) {
	fleet, err := engine.NewFleet(engine.Options{StateDir: t.TempDir()})
	check(t, err)
	t.Cleanup(fleet.Close)
	defaultModel = new("")
	r, err = Open(Deps{
		Log: slog.New(slog.DiscardHandler), DB: db, Fleet: fleet, StateDir: t.TempDir(),
		HasGPU: func() bool { return hasGPU }, SetDefault: func(name string) { *defaultModel = name },
	})
	check(t, err)
	check(t, r.Declare(nil, ""))
	return r, defaultModel
}

func deploy(t *testing.T, r *Registry, name string, reply enginetest.Reply) {
	spec, err := r.Prepare(t.Context(), engine.Spec{Name: name, URL: enginetest.New(t, enginetest.Options{Default: reply}).URL})
	check(t, err)
	check(t, settingtest.Apply(r.deps.DB, func(change *setting.Change) error { return r.Deploy(change, setting.Any, spec) }))
	m, err := r.Model(name)
	check(t, err)
	harness.Eventually(t, "the deployment ends", func() bool { return m.Status().Deployment.Stage.Ended() })
}

func TestTheOldestWorkingModelIsTheDefaultAndTheStarterStays(t *testing.T) {
	db := storetest.New(t)
	r, defaultModel := open(t, db, false)
	check(t, r.OfferStarter(engine.Spec{Name: "starter", Engine: driver.Attached, URL: enginetest.New(t, enginetest.Options{}).URL}))
	deploy(t, r, "broken", enginetest.Reply{Status: 500})
	if *defaultModel != "starter" || chooseDefault(r, "broken") == nil || r.Restart("broken") == nil {
		t.Errorf("the default is %q, or a failed deployment counts as a model", *defaultModel)
	}
	for _, name := range []string{"z", "a", "z"} {
		deploy(t, r, name, enginetest.Reply{})
	}
	r, defaultModel = open(t, db, false)
	if names := strings.Join(r.namesLocked(), " "); names != "z a starter" || *defaultModel != "z" {
		t.Errorf("after a restart there are %s, with the default %s", names, *defaultModel)
	}
	for _, step := range [][2]string{{"z", "a"}, {"a", "starter"}, {"starter", ""}} {
		check(t, remove(r, step[0]))
		if *defaultModel != step[1] {
			t.Errorf("without %s the default is %q", step[0], *defaultModel)
		}
	}
}

func TestWhatIsLeftOutIsFilledIn(t *testing.T) {
	hubtest.Serve(t, hubtest.Repos{"org/m": {"config.json": "{}", "m.safetensors": "w", "m.gguf": "w"}, "org/quants": {"m.gguf": "w"}})
	folder := t.TempDir()
	check(t, os.WriteFile(folder+"/m.gguf", nil, 0o600))
	for _, c := range []struct {
		hasGPU bool
		typed  engine.Spec
		want   string
	}{
		{true, engine.Spec{Name: "Qwen3-Coder-30B"}, "vllm Qwen/Qwen3-Coder-30B-A3B-Instruct-FP8"},
		{true, engine.Spec{Name: "m", Source: "qwen3-1.7b"}, "llamacpp Qwen/Qwen3-1.7B-GGUF:Q8_0"},
		{false, engine.Spec{Name: "m", Source: "smollm2-135m"}, "llamacpp HuggingFaceTB/SmolLM2-135M-Instruct"},
		{true, engine.Spec{Name: "m", Source: " org/m\n"}, "vllm org/m"},
		{true, engine.Spec{Name: "m", Source: "org/quants"}, "llamacpp org/quants"},
		{true, engine.Spec{Name: "m", Source: folder}, "llamacpp " + folder},
		{true, engine.Spec{Name: "m", Source: "org/m:q4_0"}, "llamacpp org/m:q4_0"},
		{true, engine.Spec{Name: "m", Source: "/m", Engine: "Llama.cpp"}, "llamacpp /m"},
	} {
		r, _ := open(t, storetest.New(t), c.hasGPU)
		if spec, err := r.complete(t.Context(), c.typed); err != nil || spec.Engine+" "+spec.Source != c.want {
			t.Errorf("%+v became %+v: %v", c.typed, spec, err)
		}
	}
	r, _ := open(t, storetest.New(t), true)
	for _, entry := range r.Catalog() {
		check(t, driver.ValidateUntrusted(entry.Spec))
	}
}

func chooseDefault(r *Registry, name string) error {
	return settingtest.Apply(r.deps.DB, func(change *setting.Change) error { return r.ChooseDefault(change, setting.Any, name) })
}

func remove(r *Registry, name string) error {
	return settingtest.Apply(r.deps.DB, func(change *setting.Change) error { return r.Remove(change, setting.Any, name) })
}

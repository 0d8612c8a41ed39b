package hub

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"launchpad/engine/weights/hub/hubtest"
)

func TestTheRightSafetensorsFilesAreChosen(t *testing.T) {
	const (
		own    = "consolidated.safetensors params.json tekken.json tokenizer.model.v7"
		shards = "config.json model-1.safetensors model.safetensors.index.json"
		embeds = "config.json model.safetensors modules.json 1_Pooling/config.json 2_Dense/model.safetensors"
	)
	for name, c := range map[string]struct {
		files   string
		options Options
		want    string
	}{
		"both, for vLLM":   {own + " " + shards, Options{PreferConsolidated: true}, own + " config.json"},
		"both, for SGLang": {own + " " + shards, Options{}, "params.json tekken.json tokenizer.model.v7 " + shards},
		"only Mistral's":   {own, Options{}, own},
		"only shards":      {shards, Options{PreferConsolidated: true}, shards},
		"an embedder":      {embeds + " 2_Dense/pytorch_model.bin pytorch_model.bin onnx/config.json original/model.safetensors", Options{}, embeds},
		"an older one":     {shards + " 2_Dense/pytorch_model.bin", Options{}, shards + " 2_Dense/pytorch_model.bin"},
		"code, allowed":    {shards + " modeling.py sub/tools.py", Options{RemoteCode: true}, shards + " modeling.py sub/tools.py"},
		"code, not":        {shards + " modeling.py 1_Pooling/x.py", Options{}, shards},
		"no weights":       {"config.json original/model.safetensors", Options{}, ""},
		"no description":   {"model.safetensors", Options{}, ""},
	} {
		got, err := Safetensors.ChooseWith(strings.Fields(c.files), "", c.options)
		if strings.Join(got, " ") != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestADraftHeadIsNeverTakenForTheModel(t *testing.T) {
	for files, want := range map[string]string{
		"eagle3-m-Q8_0.gguf eagle3-m-BF16.gguf m-mxfp4.gguf":           "m-mxfp4.gguf",
		"mtp-m-Q4_K_M.gguf dflash-Q4_K_M.gguf long-name-m-Q4_K_M.gguf": "long-name-m-Q4_K_M.gguf",
		"MTP/mtp-m-Q8_0.gguf imatrix_m.gguf m-MTP-Q8_0.gguf":           "m-MTP-Q8_0.gguf",
	} {
		if got, err := GGUF.Choose(strings.Fields(files), ""); strings.Join(got, " ") != want {
			t.Errorf("of %s: %v, %v", files, got, err)
		}
	}
}

func TestAPullCountsOnlyForAnEngineThatItSuits(t *testing.T) {
	hubtest.Serve(t, hubtest.Repos{"org/m": {"config.json": "{}", "m.safetensors": "w", "model.py": "x", "modules.json": "[]", "1_Pooling/config.json": "{}"}})
	plain := New(t.TempDir(), os.Getenv)
	trusting := *plain
	trusting.Options.RemoteCode = true
	ref := Ref{Repo: "org/m"}
	if _, err := plain.Pull(t.Context(), ref, Safetensors, quiet); err != nil {
		t.Fatal(err)
	}
	if _, ok := trusting.Pulled(ref, Safetensors); ok {
		t.Error("a pull without the code counts for an engine that runs it")
	}
	dir, err := trusting.Pull(t.Context(), ref, Safetensors, quiet)
	if _, missing := os.Stat(filepath.Join(dir, "model.py")); err != nil || missing != nil {
		t.Fatal(err, missing)
	}
	if _, ok := plain.Pulled(ref, Safetensors); !ok {
		t.Error("the second pull undid the first")
	}

	// These receipts are of a version that took no folders, and took draft heads.
	commit := filepath.Base(dir)
	for _, c := range []struct {
		format Format
		file   string
		whole  bool
	}{{Safetensors, "config.json", true}, {Safetensors, "modules.json", false}, {GGUF, "eagle3-m.gguf", false}} {
		old := receipt{Path: commit, Sizes: map[string]int64{commit + "/" + c.file: 2}}
		if c.format == GGUF {
			old.Path += "/" + c.file
		}
		data, _ := json.Marshal(old)
		if os.WriteFile(filepath.Join(dir, c.file), []byte("{}"), 0o600) != nil || os.WriteFile(plain.receiptPath(ref, c.format), data, 0o600) != nil {
			t.Fatal("cannot write the receipt")
		}
		if _, ok := plain.Pulled(ref, c.format); ok != c.whole {
			t.Errorf("an earlier pull of %s counts: %v", c.file, ok)
		}
	}
}

func TestAListingWaitsOutARateLimitUnlessSomebodyIsWaiting(t *testing.T) {
	var limit atomic.Value
	hubtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if header := limit.Swap("").(string); header != "" {
			w.Header().Set("RateLimit", header)
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		hubtest.Repos{"org/m": {"m.gguf": "w"}}.ServeHTTP(w, r)
	}))
	c := New(t.TempDir(), os.Getenv)
	limit.Store(`"api";r=0;t=240`)
	if _, err := c.Sizes(t.Context(), Ref{Repo: "org/m"}, GGUF); err == nil || !strings.Contains(err.Error(), "4m0s") || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("a preview: %v", err)
	}
	limit.Store(`"api";r=0;t=1`)
	if _, err := c.Pull(t.Context(), Ref{Repo: "org/m"}, GGUF, quiet); err != nil {
		t.Errorf("a pull: %v", err)
	}
}

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/driver"
	"launchpad/engine/placement"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/gpu"
)

// denseConfig has 128 KiB of cache for each token.
const denseConfig = `{"num_hidden_layers":32,"num_attention_heads":32,"num_key_value_heads":8,"hidden_size":4096,"max_position_embeddings":262144}`

// sparseModel makes a model's folder whose weights take no room on disk.
func sparseModel(t *testing.T, config string, gigabytes int64) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600))
	weights := filepath.Join(dir, "model.safetensors")
	check(t, os.WriteFile(weights, []byte("\x02\x00\x00\x00\x00\x00\x00\x00{}"), 0o600))
	check(t, os.Truncate(weights, gigabytes*1e9))
	return dir
}

func TestTheFitCheckCountsTheCache(t *testing.T) {
	small := readings(device(0, 24, 24))()
	four := readings(device(0, 80, 80), device(1, 80, 80), device(2, 80, 80), device(3, 80, 80))()
	for _, c := range []struct {
		gpus      gpu.Snapshot
		spec      Spec
		weightsGB int64
		want      string
	}{
		// 80 GB, less 16 of weights and 7.2 for the engine, holds 433,000 tokens.
		{four, Spec{}, 16, "262,144 tokens, with room for 1 conversation of that length, or 6 of 65,536 tokens"},
		{four, Spec{Args: []string{"--kv-cache-dtype", "fp8"}}, 16, "3 conversations of that length, or 13 of"},
		{four, Spec{GPUs: 4}, 16, "8 conversations of that length, or 32 of"},
		{four, Spec{Args: []string{"-dp", "2"}}, 16, "2 conversations of that length, or 12 of"},
		{four, Spec{Args: []string{"--max-model-len", "32K"}}, 16, "32,768 tokens, with room for 13 conversations of that length"},
		{small, Spec{}, 16, "41,961 tokens, with room for 1 conversation"},
		{small, Spec{}, 20, "too small for a coding agent"},
		{small, Spec{ContextTokens: 50_000}, 16, "may not start"},
		{small, Spec{ContextTokens: 131072}, 16, "a context_tokens of 40960 would fit"},
		{small, Spec{}, 23, "choose a smaller model"},
		{small, Spec{ContextTokens: 300_000}, 1, "the model's own window is 262,144 tokens"},
		{four, Spec{GPUs: 3}, 16, "cannot be shared evenly by 3 GPUs; use 1, 2, 4 or 8"},
		{four, Spec{Engine: driver.SGLang, Args: []string{"--tp-size", "3"}}, 16, "cannot be shared evenly by 3 GPUs"},
		{four, Spec{Args: []string{"-pp", "3"}}, 16, "5 conversations"},
		{four, Spec{Args: []string{"-dp", "2"}}, 90, "does not fit"},
		{small, Spec{Args: []string{"--dtype", "half"}}, 55, "does not fit"},
		{small, Spec{Args: []string{"--quantization", "fp8"}}, 55, "does not fit"},
		{small, Spec{Args: []string{"--quantization", "fp8"}}, 32, "41,961 tokens"},
		{small, Spec{Args: []string{"--cpu-offload-gb", "40"}}, 55, "with room for 1 conversation"},
	} {
		c.spec.Name = "m"
		c.spec.Source = sparseModel(t, denseConfig, c.weightsGB)
		if c.spec.Engine == "" {
			c.spec.Engine = driver.VLLM
		}
		footprint := driver.Named(c.spec.Engine).Footprint("", c.spec)
		p, _ := layOut(driver.Replicas(c.spec), footprint, placement.NewAllocator(nil).Layout(c.gpus, nil), 8e9)
		if got := fmt.Sprint(p.Cause, p.Capacity, p.Notes); !strings.Contains(got, c.want) {
			t.Errorf("%+v with %d GB: want %q in %s", c.spec, c.weightsGB, c.want, got)
		}
	}
}

func TestWithNoGPUTheWeightsMustFitTheMachine(t *testing.T) {
	if placement.HasOtherGPUs() {
		t.Skip("this machine has GPUs that Launchpad cannot read")
	}
	for gigabytes, fits := range map[uint64]bool{20: true, 55: false} {
		layout := placement.NewAllocator(nil).Layout(gpu.Snapshot{}, nil)
		if p, _ := layOut([]Spec{{Engine: driver.VLLM}}, placement.RoughFootprint(gigabytes*1e9), layout, 24e9); p.Fits != fits {
			t.Errorf("%d GB: %+v", gigabytes, p)
		}
	}
}

func TestAModelOnTheHubIsCheckedBeforeItIsDownloaded(t *testing.T) {
	tiny, err := os.ReadFile("../testdata/tiny.gguf")
	check(t, err)
	hubtest.Serve(t, hubtest.Repos{"org/m": {"config.json": denseConfig, "m.safetensors": "w", "m.gguf": string(tiny)}})
	f := openFleet(t, Options{GPUs: readings(device(0, 1, 1), device(1, 1, 1), device(2, 1, 1))})
	for want, s := range map[string]Spec{
		"shared evenly": {Engine: driver.VLLM, GPUs: 3},
		"4,096 tokens, with room for 2 conversations": {Engine: driver.LlamaCpp, ContextTokens: 4096},
		"with the cache": {Engine: driver.LlamaCpp, ContextTokens: 1 << 20, MaxConcurrency: 1024},
	} {
		s.Name = "m"
		s.Source = "org/m"
		s.Binary = "true"
		if p := f.Preview(t.Context(), s); !strings.Contains(fmt.Sprint(p.Cause, p.Capacity), want) || p.DownloadBytes == 0 {
			t.Errorf("want %q in %+v", want, p)
		}
	}
}

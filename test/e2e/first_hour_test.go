package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/gpu/gputest"
	"launchpad/test/harness"
)

func TestTheCatalogsChoiceIsPreviewedWithItsFlagsAndItsWindow(t *testing.T) {
	hubtest.Serve(t, hubtest.Repos{"Qwen/Qwen3.8-27B-FP8": {"model.safetensors": "w", "config.json": `{"model_type":"qwen3_5","text_config":{
		"num_hidden_layers":64,"full_attention_interval":4,"num_attention_heads":24,"num_key_value_heads":4,"head_dim":256,
		"linear_num_value_heads":48,"linear_value_head_dim":128,"linear_key_head_dim":128,"max_position_embeddings":262144}}`}})
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "vllm"), nil, 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	d := harness.New(t, "models: []")
	d.Env = append(d.Env, gputest.New(t).Env())
	d.Launch()
	harness.Eventually(t, "a model is recommended", func() bool {
		return d.Admin("GET", "/model-catalog", nil).Get("models.#(recommended==true).spec.name").Str == "qwen3.8-27b"
	})
	hasAll(t, d.Run("model", "catalog"), "recommended")
	hasAll(t, d.Run("model", "deploy", "coder", "qwen3.8-27b", "--dry-run"),
		"--spec-method mtp", "262,144 tokens, with room for 8 conversations of that length")
}

func TestABundledModelIsDeployedWithoutTheHub(t *testing.T) {
	enginetest.Program(t, "llama-server")
	weights, err := os.ReadFile(filepath.Join(harness.Root(), "testdata", "tiny.gguf"))
	must(t, err)
	hub := hubtest.Serve(t, hubtest.Repos{"org/tiny": {"tiny.gguf": string(weights)}})
	d := harness.New(t, "models: []")
	d.Launch()
	file := filepath.Join(t.TempDir(), "tiny.tar")
	hasAll(t, d.Run("bundle", "create", file, "org/tiny", "--weights-only", "--cache", t.TempDir()), "Wrote")
	hub.Close()
	hasAll(t, d.Run("bundle", "install", file), "launchpad model deploy coder org/tiny --engine llamacpp")
	hasAll(t, d.Run("model", "deploy", "coder", "org/tiny", "--engine", "llamacpp"), "coder is ready")
}

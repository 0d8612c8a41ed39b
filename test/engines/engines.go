// Package engines tests Launchpad against the real vLLM, Ollama and llama-server.
// Those tests have the agents tag, and make e2e installs what they need.
//
// vLLM runs with no GPU, by the plugin in vllm-nogpu. This file has what other
// packages' tests need to start it too.
package engines

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// Script is a prompt to which vLLM answers with the given text.
func Script(text string) string { return "SAY<<" + text + ">>END" }

func file(name string) string { return filepath.Join(harness.Root(), "test", "engines", name) }

// VLLMEnv is what vLLM needs in its environment: the plugin as it is in the repository, and its compiled modules kept.
func VLLMEnv() []string {
	return []string{"PYTHONPATH=" + file("vllm-nogpu"), "PYTHONDONTWRITEBYTECODE=", "HF_HUB_OFFLINE=1", "OMP_NUM_THREADS=1", "CUDA_VISIBLE_DEVICES="}
}

// python returns a command that runs one of this folder's scripts in vLLM's environment.
func python(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	program := filepath.Join(filepath.Dir(enginetest.Program(t, "vllm")), "python")
	cmd := exec.CommandContext(t.Context(), program, append([]string{file(script)}, args...)...)
	cmd.Env = append(os.Environ(), VLLMEnv()...)
	return cmd
}

// makeModel returns the folder of a tiny model with no chat template. Its name tells nothing of it.
func makeModel(t testing.TB, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := python(t, "make_model.py", append([]string{dir}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("make a model: %v: %s", err, out)
	}
	return dir
}

// AgentModel returns the folder of a tiny model that thinks, and calls tools as Qwen3-Coder does.
func AgentModel(t testing.TB) string {
	t.Helper()
	dir := makeModel(t)
	if err := os.Symlink(file("agent_model.jinja"), filepath.Join(dir, "chat_template.jinja")); err != nil {
		t.Fatal(err)
	}
	return dir
}

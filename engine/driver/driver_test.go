package driver

import (
	"strings"
	"testing"

	"launchpad/engine/failure"
	"launchpad/engine/placement"
)

func TestPythonEnginesGetWhatAgentsAndMeteringNeed(t *testing.T) {
	for _, c := range []struct {
		spec       Spec
		has, lacks string
	}{
		{Spec{Engine: VLLM, Source: "org/m"}, "--enable-prompt-tokens-details,--enable-auto-tool-choice,--tool-call-parser hermes,--uds", "--reasoning-parser"},
		{Spec{Engine: VLLM, Source: "org/m", Args: []string{"--tool_call_parser=x"}}, "--tool_call_parser=x", "hermes"},
		{Spec{Engine: SGLang, ContextTokens: 9}, "--enable-cache-report,--tool-call-parser auto,--host 127.0.0.1,--context-length 9", "--log-requests"},
	} {
		argv, _ := Named(c.spec.Engine).CommandLine(Launch{Spec: c.spec, Program: "program", Weights: "weights"})
		line := strings.Join(argv, " ")
		for want := range strings.SplitSeq(c.has, ",") {
			if !strings.Contains(line, want) || strings.Contains(line, c.lacks) {
				t.Errorf("want %q and not %q in %s", want, c.lacks, line)
			}
		}
	}
}

func TestLlamaServerSlotsEachGetAWindowForAnAgent(t *testing.T) {
	for trained, want := range map[int64]int64{8192: 4 * 8192, 40960: 4 * 32768, 262144: 0} {
		if slots, tokens := llamaWindows(Spec{MaxConcurrency: 4}, func() int64 { return trained }); slots != 4 || tokens != want {
			t.Errorf("with a window of %d: %d slots share %d", trained, slots, tokens)
		}
	}
}

func TestAGGUFFileIsMeasuredWithItsCache(t *testing.T) {
	if size := ggufFootprint(Spec{}, "../../testdata/tiny.gguf"); size.Weights == 0 || size.Total <= size.Weights+placement.EngineOverhead {
		t.Errorf("its footprint is %+v", size)
	}
}

func TestMetricsAreSummedOverTheirLabels(t *testing.T) {
	m, err := parseMetrics([]byte("sglang:num_running_reqs{dp=\"0\"} 3\nsglang:num_running_reqs{dp=\"1\"} 4\nsglang:num_queue_reqs NaN\nsglang:token_usage{dp=\"0\"} 0.5 17000\r\nsglang:token_usage{dp=\"1\"} 0.25"))
	if err != nil || m.Running != 7 || m.Waiting != 0 || *m.KVUse != 0.5 {
		t.Errorf("got %+v: %v", m, err)
	}
}

func TestCommonLastWordsGetAPlainCause(t *testing.T) {
	for _, c := range []struct {
		line, text string
		kind       failure.Kind
		path       string
	}{
		{"Error: No such option: --foo", "bad flag", failure.BadFlag, ""},
		{"FileNotFoundError: [Errno 2] No such file or directory: '/m/model.safetensors'", damagedWeights, failure.DamagedWeights, "/m/model.safetensors"},
		{"/m/a.gguf does not exist", damagedWeights, failure.DamagedWeights, "/m/a.gguf"},
		{"/usr/bin/python3: can't open file '/home/a/serve.py': [Errno 2]", "exited", failure.Exited, "/home/a/serve.py"},
	} {
		err := commandDriver.Diagnose(Exit{Status: "exit status 1", Output: []string{c.line}})
		if !strings.HasPrefix(err.Error(), c.text) || failure.KindOf(err) != c.kind || failure.PathOf(err) != c.path {
			t.Errorf("got %q, of kind %q about %q", err, failure.KindOf(err), failure.PathOf(err))
		}
	}
}

func TestPreflightSaysWhatKindOfThingIsMissing(t *testing.T) {
	for _, c := range []struct {
		spec Spec
		kind failure.Kind
		path string
	}{
		{Spec{Engine: Command, Command: []string{"/no/server"}}, failure.MissingProgram, "/no/server"},
		{Spec{Engine: VLLM, Source: "org/m", Binary: "/no/vllm"}, failure.MissingProgram, "/no/vllm"},
		{Spec{Engine: LlamaCpp, Source: "/no/m.gguf", Binary: "sh"}, failure.MissingWeights, "/no/m.gguf"},
	} {
		if err := Preflight(t.Context(), t.TempDir(), c.spec); failure.KindOf(err) != c.kind || failure.PathOf(err) != c.path {
			t.Errorf("got %q, of kind %q about %q", err, failure.KindOf(err), failure.PathOf(err))
		}
	}
}

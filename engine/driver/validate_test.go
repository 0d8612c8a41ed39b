package driver

import (
	"errors"
	"math"
	"strings"
	"testing"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

type Spec = spec.Spec

func TestABadSpecNamesItsKey(t *testing.T) {
	const url = "http://127.0.0.1:1"
	for _, c := range []struct {
		key  string
		spec Spec
	}{
		{"name", Spec{Name: "two words", Engine: Attached, URL: url}},
		{"name", Spec{Name: "m:7b", Engine: SGLang, Source: "x"}},
		{"engine", Spec{Engine: "llama"}},
		{"source", Spec{Engine: VLLM, Source: " "}},
		{"url", Spec{Engine: Attached}},
		{"url", Spec{Engine: Attached, URL: "localhost:8000"}},
		{"url", Spec{Engine: Attached, URL: "http://me:private@127.0.0.1"}},
		{"url", Spec{Engine: VLLM, Source: "x", URL: url}},
		{"command", Spec{Engine: Command}},
		{"command", Spec{Engine: Command, Command: []string{"server"}}},
		{"command", Spec{Engine: Attached, URL: url, Command: []string{"server"}}},
		{"args", Spec{Engine: VLLM, Source: "x", Args: []string{"--host=0.0.0.0"}}},
		{"args", Spec{Engine: VLLM, Source: "x", Args: []string{"--max-model-len 4096"}}},
		{"args", Spec{Engine: LlamaCpp, Source: "x", Args: []string{"-c 4096"}}},
		{"args", Spec{Engine: LlamaCpp, Source: "x", Args: []string{" -ngl\t99"}}},
		{"args", Spec{Engine: VLLM, Source: "x", Args: []string{"--host ", "0.0.0.0"}}},
		{"command", Spec{Engine: Command, Command: []string{"server --port {port}"}}},
		{"stop", Spec{Engine: Command, Command: []string{"my server", "{port}"}, Stop: []string{"docker rm -f m"}}},
		{"env", Spec{Engine: VLLM, Source: "x", Env: []string{"HF_TOKEN: private"}}},
		{"api_key", Spec{Engine: Attached, URL: url, APIKey: "private\nkey"}},
		{"load_timeout", Spec{Engine: Attached, URL: url, LoadTimeout: 600}},
		{"context_tokens", Spec{Engine: Attached, URL: url, ContextTokens: -1}},
		{"max_concurrency", Spec{Engine: Attached, URL: url, MaxConcurrency: -1}},
		{"reasoning_field", Spec{Engine: Attached, URL: url, ReasoningField: "thinking"}},
		{"hang_timeout", Spec{Engine: Attached, URL: url, HangTimeout: -1}},
		{"source", Spec{Engine: VLLM, Source: "--config=x"}},
		{"stop", Spec{Engine: VLLM, Source: "x", Stop: []string{"x"}}},
		{"idle_unload", Spec{Engine: Attached, URL: url, IdleUnload: 1e9}},
		{"replicas", Spec{Engine: VLLM, Source: "x", Replicas: 1000}},
		{"replicas", Spec{Engine: Command, Command: []string{"x"}, URL: url, Replicas: 2}},
		{"replica_urls", Spec{Engine: Attached, URL: url, ReplicaURLs: []string{url + "/v1"}}},
		{"replica_urls", Spec{Engine: Attached, URL: url, ReplicaURLs: []string{""}}},
		{"gpus", Spec{Engine: VLLM, Source: "x", GPUs: 2, Args: []string{"-tp", "4"}}},
		{"memory_gb", Spec{Engine: VLLM, Source: "x", MemoryGB: math.NaN()}},
		{"devices", Spec{Engine: VLLM, Source: "x", Devices: []string{"first"}}},
		{"efforts", Spec{Engine: Attached, URL: url, Efforts: []string{"high="}}},
	} {
		if c.spec.Name == "" {
			c.spec.Name = "Acme/Coder-2.5"
		}
		err := Validate(c.spec)
		if p, ok := errors.AsType[*problem.Error](err); !ok || p.Field != c.key || strings.Contains(p.Message, "private") {
			t.Errorf("%+v: want a problem with %s, got %v", c.spec, c.key, err)
		}
	}
}

func TestOnlyTheConfigFileCanChooseAProgram(t *testing.T) {
	for _, spec := range []Spec{
		{Engine: Command, Command: []string{"x", "{port}"}}, {Engine: VLLM, Binary: "x"}, {Engine: VLLM, Command: []string{"x"}}, {Engine: VLLM, Stop: []string{"x"}},
		{Engine: LlamaCpp, Env: []string{"LD_PRELOAD=x"}}, {Engine: VLLM, Env: []string{"PYTHONPATH=x"}}, {Engine: VLLM, Env: []string{"HF_ENDPOINT=x"}},
		{Engine: LlamaCpp, Env: []string{"LLAMA_ARG_TOOLS=all"}}, {Engine: LlamaCpp, Args: []string{"--log-file", "x"}},
		{Engine: VLLM, Args: []string{"--trust_remote_code"}}, {Engine: VLLM, Args: []string{"--trust-rem"}}, {Engine: VLLM, Args: []string{"--dtype", "--middleware=x"}},
		{Engine: SGLang, Args: []string{"--config", "x"}},
	} {
		spec.Name, spec.Source = "m", "org/m"
		if ValidateUntrusted(spec) == nil {
			t.Errorf("%+v was taken", spec)
		}
	}
	tuned := Spec{Name: "m", Engine: LlamaCpp, Source: "org/m", Args: []string{"-ngl", "-1", "--threads", "4"}, Env: []string{"HF_TOKEN=x"}}
	if err := ValidateUntrusted(tuned); err != nil {
		t.Error(err)
	}
}

package driver

import (
	"strings"
	"testing"

	"launchpad/engine/failure"
)

// raised is a traceback with a prefix on each line.
func raised(prefix string, exceptions ...string) (lines []string) {
	for i, exception := range exceptions {
		if i > 0 {
			lines = append(lines, prefix, prefix+"During handling of the above exception, another exception occurred:", prefix)
		}
		lines = append(lines, prefix+"Traceback (most recent call last):", prefix+`  File "/v/vllm/core.py", line 12, in run`,
			prefix+`    raise RuntimeError("out of memory")`)
		for line := range strings.Lines(exception) {
			lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

func TestTheRootOfAFailureIsQuoted(t *testing.T) {
	const (
		worker = "(Worker_TP1 pid=9) ERROR 01-02 10:00:00 [multiproc_executor.py:7] "
		core   = "(EngineCore pid=8) ERROR 01-02 10:00:01 [core.py:9] "
		server = "(APIServer pid=7) "
	)
	// These come before every failure, and explain none.
	harmless := append(raised("(EngineCore pid=8) WARNING 01-02 09:59:00 [import_utils.py:3] ", "ModuleNotFoundError: No module named 'deep_gemm'"),
		"(EngineCore pid=8) INFO 01-02 09:59:01 [runner.py:5] If you run out of memory, lower gpu_memory_utilization.")
	seeAbove := raised(server, "RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {}")
	seeWorker := raised(core, "Exception: WorkerProc initialization failed due to an exception in a background process. See stack trace for root cause.")
	for _, c := range []struct {
		logs   [][]string
		loaded bool
		kind   failure.Kind
		ends   string
	}{
		{[][]string{raised(core, "ValueError: 32 heads cannot be split 3 ways"), seeAbove}, false, failure.Exited, "): ValueError: 32 heads cannot be split 3 ways"},
		{[][]string{raised(worker, "KeyError: 'x'", "NotImplementedError: no FP8 here"), seeWorker, seeAbove}, false, failure.Exited, "NotImplementedError: no FP8 here"},
		{[][]string{raised(worker, "torch.OutOfMemoryError: CUDA out of memory."), raised(core, "BrokenPipeError: gone"), seeAbove}, false, failure.OutOfMemory, "CUDA out of memory."},
		{[][]string{raised(core, "safetensors._safetensors_rust.SafetensorError: header too large"), seeAbove}, false, failure.DamagedWeights, "header too large"},
		{[][]string{raised(core, "AssertionError"), seeAbove}, false, failure.Exited, "AssertionError at core.py:12"},
		{[][]string{raised(server, "pydantic_core._pydantic_core.ValidationError: 1 validation error for ModelConfig\n  Value error, too long\n    See the docs")}, false, failure.Exited, "ModelConfig Value error, too long"},
		{[][]string{seeAbove}, false, failure.Killed, "runs out of memory (exit status 1)"},
		{[][]string{raised("", "ValueError: no such backend"), {"[2027-01-02 10:00:00] Received sigquit from a child process."}}, false, failure.Exited, "ValueError: no such backend"},
		{[][]string{raised(server, "ValueError: an old request"), raised(core, "IndexError: a private prompt"), raised(server, "vllm.v1.engine.exceptions.EngineDeadError: it died")}, true, failure.Exited, "): IndexError at core.py:12"},
	} {
		output := harmless
		for _, log := range c.logs {
			output = append(output[:len(output):len(output)], log...)
		}
		err := vllmDriver.Diagnose(Exit{Status: "exit status 1", Output: output, HadLoaded: c.loaded})
		if failure.KindOf(err) != c.kind || !strings.HasSuffix(err.Error(), c.ends) {
			t.Errorf("want %q of kind %s, got %q of kind %s", c.ends, c.kind, err, failure.KindOf(err))
		}
	}
}

package install

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
)

// findInEnvironment returns the first match of a pattern among the packages of a program's Python environment, or "".
func findInEnvironment(program, pattern string) string {
	resolved, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	matches, _ := filepath.Glob(filepath.Join(filepath.Dir(resolved), "..", "lib", "python3*", "*-packages", pattern))
	if len(matches) == 0 {
		return ""
	}
	return matches[0]
}

// lacksKernels reports whether an engine has FlashInfer without its compiled kernels.
// It would then fetch and compile them at each model's first start, or do without them.
func lacksKernels(program string) bool {
	has := func(name string) bool { return findInEnvironment(program, name+"-*.dist-info") != "" }
	hasKernels := has("flashinfer_cubin") && has("flashinfer_jit_cache")
	return has("flashinfer_python") && !hasKernels
}

// AddKernels installs the compiled kernels of the engine that Install returned, unless it has them.
func AddKernels(ctx context.Context, program string, notes io.Writer) error {
	if !lacksKernels(program) {
		return nil
	}
	fmt.Fprintln(notes, "Downloading the engine's compiled kernels")
	bin := filepath.Dir(program)
	j := job{dir: filepath.Dir(bin), notes: notes}
	// This is what "vllm download-kernels" runs. That command itself needs a driver, and SGLang has none like it.
	return j.run(ctx, filepath.Join(bin, "python"), "-m", "flashinfer", "download-kernels")
}

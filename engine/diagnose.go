package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	addressInUse   = "its address is in use"
	damagedWeights = "missing or damaged weights"
)

// symptoms are tried in order, so causes come before their consequences.
var symptoms = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?i)unrecognized arguments|(invalid|unknown) (argument|option|flag)[: ]+['"]?-|error: argument |error while handling argument|flag provided but not defined|no such option|unrecognized option`),
		"bad flag"},
	{regexp.MustCompile(`(?i)out of memory|OutOfMemory|failed to allocate|cannot allocate memory|bad_alloc|not enough memory|less than desired GPU memory|larger than the available KV cache|No available memory for the cache`),
		"out of memory; use a smaller model or context_tokens, or free the GPU"},
	{regexp.MustCompile(`(?i)address already in use|couldn't bind`),
		addressInUse},
	{regexp.MustCompile(`(?i)gated repo|GatedRepoError`),
		"the model is gated; accept its licence on the hub and set HF_TOKEN"},
	{regexp.MustCompile(`(?i)no CUDA GPUs are available|found no NVIDIA driver|driver version is insufficient|driver on your system is too old|Failed to infer device type`),
		"no usable GPU or driver"},
	{regexp.MustCompile(`(?i)error while loading shared libraries|ModuleNotFoundError`),
		"the engine's installation is incomplete"},
	{regexp.MustCompile(`(?i)unknown model architecture|architectures? .* not supported|does not recognize this architecture`),
		"this engine version does not support the model"},
	{regexp.MustCompile(`(?i)failed to open GGUF|invalid magic|error loading model|failed to load model|RepositoryNotFound|Cannot find any model weights|Invalid repository ID|not a local folder|(no such file|not found|does not exist).*\.(gguf|safetensors)|\.(gguf|safetensors).*(no such file|not found|does not exist)`),
		damagedWeights},
}

// diagnose names the likely cause of an exit, and quotes the line that shows it.
// The last line of an engine that had served is not quoted, as it may hold a prompt.
func diagnose(status string, output []string, served bool) string {
	for _, s := range symptoms {
		if i := slices.IndexFunc(output, s.pattern.MatchString); i >= 0 {
			return fmt.Sprintf("%s (%s): %s", s.cause, status, excerpt(output[i]))
		}
	}
	if len(output) == 0 || served {
		return fmt.Sprintf("exited (%s)", status)
	}
	return fmt.Sprintf("exited (%s): %s", status, excerpt(output[len(output)-1]))
}

func excerpt(line string) string { return fmt.Sprintf("%.240s", strings.TrimSpace(line)) }

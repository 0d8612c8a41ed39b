package driver

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"launchpad/engine/failure"
	"launchpad/engine/placement"
)

const damagedWeights = "missing or damaged weights"

// symptoms are lines of engines' logs that explain an exit. They are tried in
// order, so causes come before their consequences. Every driver uses them all,
// because a command may run any engine.
var symptoms = []struct {
	kind        failure.Kind
	explanation string
	pattern     *regexp.Regexp
}{
	{
		failure.BadFlag, "bad flag",
		regexp.MustCompile(`(?i)unrecognized arguments|(invalid|unknown) (argument|option|flag)[: ]+['"]?-|error: argument |error while handling argument|flag provided but not defined|no such option|unrecognized option`),
	},
	{
		failure.OutOfMemory, "out of memory; use a smaller model or context_tokens, or free the GPU",
		regexp.MustCompile(`(?i)out of memory|OutOfMemory|failed to allocate|cannot allocate memory|bad_alloc|not enough memory|less than desired GPU memory|larger than the available KV cache|No available memory for the cache`),
	},
	{
		failure.AddressInUse, "its address is in use",
		regexp.MustCompile(`(?i)address already in use|couldn't bind`),
	},
	{
		failure.GatedModel, "the model is gated; accept its licence on the hub and set HF_TOKEN",
		regexp.MustCompile(`(?i)gated repo|GatedRepoError`),
	},
	{
		failure.NoGPU, "no usable GPU or driver",
		regexp.MustCompile(`(?i)no CUDA GPUs are available|found no NVIDIA driver|driver version is insufficient|driver on your system is too old|Failed to infer device type`),
	},
	{
		failure.BrokenInstall, "the engine's installation is incomplete",
		regexp.MustCompile(`(?i)error while loading shared libraries|ModuleNotFoundError`),
	},
	{
		failure.UnsupportedModel, "this engine version does not support the model",
		regexp.MustCompile(`(?i)unknown model architecture|architectures? .* not supported|does not recognize this architecture`),
	},
	{
		failure.DamagedWeights, damagedWeights,
		regexp.MustCompile(`(?i)failed to open GGUF|invalid magic|error loading model|failed to load model|RepositoryNotFound|Cannot find any model weights|Invalid repository ID|not a local folder|(no such file|not found|does not exist).*\.(gguf|safetensors)|\.(gguf|safetensors).*(no such file|not found|does not exist)`),
	},
}

// Exit is how an engine's process ended.
type Exit struct {
	// Status is as os.ProcessState writes it.
	Status string
	// Output is the last of its log.
	Output    []string
	HadLoaded bool
	Footprint placement.Footprint
}

// Diagnose names the likely cause of an exit, and quotes the line that shows it.
func (d *Driver) Diagnose(exit Exit) error {
	for _, symptom := range symptoms {
		if i := slices.IndexFunc(exit.Output, symptom.pattern.MatchString); i >= 0 {
			return quoting(symptom.kind, symptom.explanation, exit.Status, exit.Output[i])
		}
	}
	plain := failure.Errorf(failure.Exited, "exited (%s)", exit.Status)
	// The last line of an engine that had loaded is not quoted, as it may hold a prompt.
	if len(exit.Output) > 0 && !exit.HadLoaded {
		plain = quoting(failure.Exited, "exited", exit.Status, exit.Output[len(exit.Output)-1])
	}
	if d.explainExit != nil {
		return d.explainExit(exit, plain)
	}
	return plain
}

// lastPath finds the last absolute path in a line of a log.
var lastPath = regexp.MustCompile(`^(?:.*[\s"'])?(/[^\s"':]+)`)

func quoting(kind failure.Kind, explanation, status, line string) error {
	line = fmt.Sprintf("%.240s", strings.TrimSpace(line))
	err := &failure.Error{Kind: kind, Err: fmt.Errorf("%s (%s): %s", explanation, status, line)}
	if match := lastPath.FindStringSubmatch(line); match != nil {
		err.Path = match[1]
	}
	return err
}
